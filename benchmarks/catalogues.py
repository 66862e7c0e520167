"""Accuracy and latency with 150 and 1,500 tools, beside five: `scripts/catalogues`."""

import contextlib
import itertools
import json
import random
import statistics
import time
from pathlib import Path
from typing import Any

import click

from benchmarks import contenders, suites
from benchmarks.contenders import Answer

SEED = 1
PARTS = ["dev", "indirect", "test", "confirm"]


@click.command()
@click.option("--part", type=click.Choice(PARTS), default="test", show_default=True)
@click.option("--size", "sizes", multiple=True, type=int, default=[150, 1500], show_default=True)
@click.option(
    "--include", type=click.Path(exists=True, path_type=Path), help="An array of tools to add first."
)
@click.option("--misses", is_flag=True, help="List them.")
def main(part: str, sizes: list[int], include: Path | None, misses: bool) -> None:
    commands = [question for question in suites.held_out(part)[:360] if question.expected]
    own = {tool["name"]: tool for question in reversed(commands) for tool in question.tools}
    # Where two sets use one name, only the first can be in the catalogue.
    questions = [q for q in commands if all(own[c["name"]] in q.tools for c in q.expected)]
    others = (json.loads(include.read_bytes()) if include else []) + suites.bfcl_tools(random.Random(SEED))
    pool = list(own.values()) + [t for t in {t["name"]: t for t in others}.values() if t["name"] not in own]
    answers: dict[int, list[Answer]] = {size: [] for size in (5, *sizes)}
    with contextlib.ExitStack() as stack:
        servers = {size: _start(random.Random(SEED).sample(pool[:size], size), stack) for size in sizes}
        for tools, group in itertools.groupby(questions, lambda question: question.tools):
            with contenders.needle(tools) as few:
                for question in group:
                    for size, server in ({5: few} | servers).items():
                        answers[size].append(server.ask(question.input))
    _report(questions, answers, misses)


def _start(tools: list[Any], stack: contextlib.ExitStack) -> contenders.Needle:
    started = time.perf_counter()
    server = stack.enter_context(contenders.needle(tools, "--cache-limit", 6144))
    ready = time.perf_counter() - started
    server.server.wait_for("evaluated and on disk", 3600)
    click.echo(
        f"{len(tools):,} tools: ready in {ready:.1f} s, on disk in {time.perf_counter() - started:.0f} s"
    )
    return server


def _report(questions: list[suites.Question], answers: dict[int, list[Answer]], misses: bool) -> None:
    rows = ["| tools | right tool first | both of two tools | median | p95 |", "|---|---|---|---|---|"]
    for size, given in answers.items():
        first, both = [], []
        for question, answer in zip(questions, given, strict=True):
            wanted = [call["name"] for call in question.expected]
            chosen = [call["name"] for call in answer.calls or answer.reply["suppressed_calls"]]
            first.append(chosen[:1] == wanted[:1])
            both += [set(wanted) <= set(chosen)] * (len(set(wanted)) > 1)
            if misses and not (first[-1] and set(wanted) <= set(chosen)):
                click.echo(f"{size}: {question.input!r} wanted {wanted}, got {chosen}")
        seconds = [answer.seconds for answer in given]
        median, usual = statistics.median(seconds), statistics.median(answer.seconds for answer in answers[5])
        p95 = statistics.quantiles(seconds, n=20)[-1]
        rows.append(
            f"| {size:,} | {sum(first)}/{len(first)}, {statistics.mean(first):.1%} | {sum(both)}/{len(both)} "
            f"| {median * 1000:.0f} ms, {median / usual:.1f}× | {p95 * 1000:,.0f} ms |"
        )
    click.echo("\n".join(rows))


if __name__ == "__main__":
    main()
