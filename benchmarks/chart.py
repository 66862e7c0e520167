"""Draws pairs of bars, the peer's above needle's, as SVG."""

LEFT, LONGEST, ROW = 220, 380, 56
STYLE = "text{font:14px sans-serif;fill:#222}.peer{fill:#9aa0a6}.needle{fill:#1558b0}"


def draw(rows: list[tuple[str, str, float, float]]) -> str:
    """A row is a title, a unit, the peer's figure and needle's."""
    height = ROW * len(rows) + 44
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {height}" width="780" role="img">',
        f'<style>{STYLE}</style><rect width="780" height="{height}" fill="#fff"/>',
        f'<text x="{LEFT}" y="22">Shorter is better</text>',
    ]
    for index, (title, unit, *figures) in enumerate(rows):
        top = 36 + ROW * index
        parts.append(f'<text x="12" y="{top + 26}">{title}</text>')
        for place, (kind, name) in enumerate([("peer", "llama-server"), ("needle", "needle")]):
            y, width = top + 22 * place, LONGEST * figures[place] / max(figures)
            figure = f"{figures[place]:,.{2 if unit == 's' else 0}f} {unit}"
            parts.append(f'<rect class="{kind}" x="{LEFT}" y="{y}" width="{width:.0f}" height="19"/>')
            parts.append(f'<text x="{LEFT + width + 8:.0f}" y="{y + 15}">{name}, {figure}</text>')
    return "\n".join([*parts, "</svg>\n"])
