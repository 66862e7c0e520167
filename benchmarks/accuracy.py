"""Scores a model through the real server: `scripts/accuracy`."""

import json
import statistics
import time
from pathlib import Path
from typing import TextIO

import click

from benchmarks import suites
from benchmarks.launch import ROOT, Server

BINS = 10


def reliability(marks: list[tuple[float, bool]]) -> str:
    """The table of confidence against accuracy, and the expected calibration error."""
    rows, error = ["| confidence | replies | mean confidence | right |", "|---|---|---|---|"], 0.0
    for index in range(BINS):
        members = [mark for mark in marks if min(int(mark[0] * BINS), BINS - 1) == index]
        if members:
            stated, right = (sum(column) / len(members) for column in zip(*members, strict=True))
            error += abs(stated - right) * len(members) / len(marks)
            span = f"{index / BINS:.1f}–{(index + 1) / BINS:.1f}"
            rows.append(f"| {span} | {len(members)} | {stated:.2f} | {right:.2f} |")
    return "\n".join([*rows, f"calibration error {error:.3f} over {len(marks)} replies"])


def _questions(name: str) -> list[suites.Question]:
    if name in suites.BFCL_CATEGORIES:
        return suites.bfcl(name)
    return suites.held_out(name) if name in ("dev", "test") else suites.from_file(Path(name))


def _share(marks: list[bool]) -> str:
    return f"{sum(marks)}/{len(marks)} ({sum(marks) / len(marks):.1%})" if marks else "-"


@click.command()
@click.argument("names", nargs=-1)
@click.option("--model", default="tuned", show_default=True)
@click.option(
    "--replies", type=click.File("w", encoding="utf-8"), help="Write every reply here, as JSON lines."
)
def main(names: tuple[str, ...], model: str, replies: TextIO | None) -> None:
    """NAMES are dev, test, leaderboard categories, or files of {input, tools, expect}."""
    everything: list[tuple[float, bool]] = []
    with Server(
        "--tools", ROOT / "tools_examples/weather.json", "--model", model, "--timeout", 300
    ) as server:
        server.ready()
        for name in names or ("test", *suites.BFCL_CATEGORIES):
            questions, marks, seconds = _questions(name), [], []
            for question in questions:
                started = time.perf_counter()
                reply = server.complete(question.input, tools=question.tools, system=question.system)
                seconds += [time.perf_counter() - started] * bool(question.expected)
                right = reply["success"] and question.is_right(reply["function_calls"])
                marks.append((reply["confidence"], right))
                if replies:
                    record = {
                        "suite": name,
                        "input": question.input,
                        "expected": question.expected,
                        "right": right,
                    }
                    replies.write(json.dumps(record | reply, ensure_ascii=False) + "\n")
                    replies.flush()
            no_call = [
                right for (_, right), question in zip(marks, questions, strict=True) if not question.expected
            ]
            summary = f"{name}: {_share([right for _, right in marks])}; needing no call {_share(no_call)}"
            summary += f"; median call {statistics.median(seconds) * 1000:,.0f} ms" if seconds else ""
            click.echo(f"{summary}; {reliability(marks).splitlines()[-1]}")
            everything += marks
    click.echo(reliability(everything))


if __name__ == "__main__":
    main()
