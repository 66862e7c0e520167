"""Scores a model through the real server: `scripts/accuracy`."""

import json
import os
import statistics
import time
from pathlib import Path
from typing import Any, TextIO

import click

from benchmarks import suites
from benchmarks.launch import ROOT, Server

BINS = 10
SETS = ("dev", "test", *suites.SHARED_SETS, *suites.BFCL_CATEGORIES, *suites.BFCL_LIVE)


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


def load(name: str, shared: Path, limit: int | None) -> list[suites.Question]:
    """The set's requests, with those of one prompt together, so that it is evaluated once."""
    try:
        questions = suites.spread(_questions(name, shared), limit)
    except FileNotFoundError as error:
        advice = "name a set from --help, or a file"
        if name in suites.SHARED_SETS:
            advice = "give the folder of outside data with --shared (see docs/model.md)"
        raise click.ClickException(f"{name}: {error.filename} does not exist; {advice}") from error
    prompts: dict[str, list[suites.Question]] = {}
    for question in questions:
        prompts.setdefault(json.dumps([question.tools, question.system]), []).append(question)
    return [question for group in prompts.values() for question in group]


def _questions(name: str, shared: Path) -> list[suites.Question]:
    if name in suites.SHARED_SETS:
        return suites.SHARED_SETS[name](shared)
    if name in (*suites.BFCL_CATEGORIES, *suites.BFCL_LIVE):
        return suites.bfcl(name)
    return suites.held_out(name) if name in ("dev", "test") else suites.from_file(Path(name))


def _ask(server: Server, question: suites.Question) -> dict[str, Any]:
    started = time.perf_counter()
    reply = server.complete(question.input, tools=question.tools, system=question.system)
    best_guess = reply["suppressed_calls" if reply["reason"] == "unsure" else "function_calls"]
    return {
        "input": question.input,
        "kind": question.kind,
        "expected": question.expected,
        "right": reply["success"] and question.is_right(reply["function_calls"]),
        "best_guess_right": reply["success"] and question.is_right(best_guess),
        "seconds": time.perf_counter() - started,
        **reply,
    }


def _share(records: list[dict[str, Any]]) -> str:
    right = sum(record["right"] for record in records)
    return f"{right}/{len(records)} ({right / len(records):.1%})" if records else "-"


def _marks(records: list[dict[str, Any]]) -> list[tuple[float, bool]]:
    return [(record["confidence"], record["best_guess_right"]) for record in records]


def _summary(records: list[dict[str, Any]]) -> str:
    parts = [_share(records), f"needing no call {_share([r for r in records if not r['expected']])}"]
    parts.append(f"best guess {sum(record['best_guess_right'] for record in records)}")
    parts.append(f"wrong calls {sum(bool(r['function_calls']) and not r['right'] for r in records)}")
    for kind in sorted({record["kind"] for record in records} - {""}):
        parts.append(f"{kind} {_share([record for record in records if record['kind'] == kind])}")
    if seconds := [record["seconds"] for record in records if record["expected"]]:
        parts.append(f"median call {statistics.median(seconds) * 1000:,.0f} ms")
    return "; ".join([*parts, reliability(_marks(records)).splitlines()[-1]])


@click.command(epilog=f"Sets: {', '.join(SETS)}.")
@click.argument("names", nargs=-1)
@click.option("--model", default="tuned", show_default=True)
@click.option("--limit", type=click.IntRange(1), help="Score an evenly spread sample of each set.")
@click.option(
    "--shared",
    type=click.Path(file_okay=False, path_type=Path),
    default=ROOT.parent / "shared",
    show_default="../shared",
    help="The folder of outside data.",
)
@click.option(
    "--replies", type=click.File("w", encoding="utf-8"), help="Write every reply here, as JSON lines."
)
def main(names: tuple[str, ...], model: str, limit: int | None, shared: Path, replies: TextIO | None) -> None:
    """NAMES are sets, or files of {input, tools, expect}."""
    sets = {name: load(name, shared, limit) for name in names or ("test", *suites.BFCL_CATEGORIES)}
    flags = ("--tools", ROOT / "tools_examples/weather.json", "--model", model, "--timeout", 300)
    everything = []
    with Server(*flags, env=os.environ | {"TZ": "UTC"}) as server:  # labels give times in UTC
        server.ready()
        for name, questions in sets.items():
            records = []
            for question in questions:
                records.append({"suite": name} | _ask(server, question))
                if replies:
                    print(json.dumps(records[-1], ensure_ascii=False), file=replies, flush=True)
            click.echo(f"{name}: {_summary(records)}")
            everything += records
    click.echo(reliability(_marks(everything)))


if __name__ == "__main__":
    main()
