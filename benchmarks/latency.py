"""needle beside llama-server, on the same requests, interleaved in one run: `scripts/bench`."""

import concurrent.futures
import contextlib
import functools
import itertools
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from benchmarks import chart, contenders, peer, suites
from benchmarks.contenders import Answer, Contender
from needle import config
from needle.model.cache import ensure
from needle.model.catalogue import RECIPES

SEED, CLIENTS = 1, 8
FIRST_REQUEST = "hello there"
PEER, SOURCE, FROZEN = "llama-server, stock", "needle, tuned", "needle, tuned, one file"
Starter = Callable[[list[Any]], AbstractContextManager[Contender]]


@dataclass
class Figures:
    answers: list[Answer] = field(default_factory=list)  # to the requests that need a call
    own_seconds: float = 0.0  # that needle's log gives for those
    right: list[bool] = field(default_factory=list)
    launches: list[float] = field(default_factory=list)
    peak: float = 0.0
    crowded_right: list[bool] = field(default_factory=list)
    crowded_seconds: float = 0.0
    token_seconds: list[float] = field(default_factory=list)  # in a long prompt

    @property
    def median(self) -> float:
        return statistics.median(answer.seconds for answer in self.answers)

    @property
    def throughput(self) -> float:
        return len(self.crowded_right) / self.crowded_seconds


@click.command()
@click.option("--sets", default=3, show_default=True, help="Held-out five-tool sets, of 30 requests each.")
@click.option(
    "--executable", type=click.Path(exists=True, dir_okay=False), help="A frozen file to measure too."
)
@click.option("--others", is_flag=True, help="Measure needle on llama.cpp too, with tuned and stock weights.")
@click.option(
    "--chart", "chart_file", type=click.File("w", encoding="utf-8"), help="Draw the ratios, as SVG."
)
def main(sets: int, executable: str | None, others: bool, chart_file: Any) -> None:
    cache, program, chance = config.default_cache_dir(), peer.llama_server(), random.Random(SEED)
    groups = [list(group) for _, group in itertools.groupby(suites.held_out("test"), lambda q: q.tools)]
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        # A copy, so that the two servers on the same weights do not each count half of their pages.
        weights = Path(shutil.copy(ensure(RECIPES["stock"], cache), folder))
        start_peer = functools.partial(contenders.peer, program=program, weights=weights)
        starters: dict[str, Starter] = {PEER: start_peer, SOURCE: contenders.needle}
        if executable:
            starters[FROZEN] = functools.partial(contenders.needle, program=[executable])
        if others:
            starters["needle, tuned, `--no-kernel`"] = lambda tools: contenders.needle(tools, "--no-kernel")
            starters["needle, stock"] = lambda tools: contenders.needle(tools, "--model", "stock")
        figures = {name: Figures() for name in starters}
        for questions in chance.sample(groups, sets):
            _one_client(questions, starters, figures, chance)
            for name, start in (starters | {PEER: functools.partial(start_peer, slots=CLIENTS)}).items():
                with start(questions[0].tools) as server:
                    _eight_clients(questions, server, figures[name])
    _report(figures)
    if chart_file:
        ours, theirs = figures.get(FROZEN, figures[SOURCE]), figures[PEER]
        launches = [statistics.median(each.launches) for each in (theirs, ours)]
        rows = [
            ("Median call", "ms", theirs.median * 1000, ours.median * 1000),
            ("Launch to first answer", "s", launches[0], launches[1]),
            ("Time a request, eight clients", "ms", 1000 / theirs.throughput, 1000 / ours.throughput),
            ("Peak memory", "MiB", theirs.peak, ours.peak),
        ]
        chart_file.write(chart.draw(rows))


def _one_client(
    questions: list[suites.Question],
    starters: dict[str, Starter],
    figures: dict[str, Figures],
    chance: random.Random,
) -> None:
    tools, running = questions[0].tools, {}
    for name, start in starters.items():
        for launch in range(2):  # the second counts; it runs alone, so that it shares no memory
            started = time.perf_counter()
            with start(tools) as server:
                server.ask(FIRST_REQUEST)
                if launch:
                    figures[name].launches.append(time.perf_counter() - started)
                    for question in questions[::3]:
                        server.ask(question.input)
                        figures[name].peak = max(figures[name].peak, contenders.memory(server))
    with contextlib.ExitStack() as stack:
        for name, start in starters.items():
            running[name] = stack.enter_context(start(tools))
            running[name].ask(FIRST_REQUEST)
        for question in chance.sample(questions, len(questions)):
            for name in chance.sample(list(running), len(running)):
                contenders.rest()
                answer = running[name].ask(question.input)
                figures[name].answers += [answer] * bool(question.expected)
                figures[name].right.append(_is_right(question, answer))
        for name, server in running.items():
            if isinstance(server, contenders.Needle):
                latest = figures[name].answers[-sum(bool(question.expected) for question in questions) :]
                figures[name].own_seconds += sum(map(server.own_seconds, latest))
                for start_at in (0, 10, 20):
                    text = " ".join(question.input for question in questions[start_at : start_at + 10])
                    figures[name].token_seconds.append(1 / server.ask(text).reply["prefill_tps"])


def _eight_clients(questions: list[suites.Question], server: Contender, figures: Figures) -> None:
    with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
        list(
            pool.map(server.ask, [f"{FIRST_REQUEST} {number}" for number in range(CLIENTS)])
        )  # warms each slot
        started = time.perf_counter()
        answers = list(pool.map(server.ask, [question.input for question in questions]))
    figures.crowded_seconds += time.perf_counter() - started
    figures.crowded_right += map(_is_right, questions, answers)


def _is_right(question: suites.Question, answer: Answer) -> bool:
    return answer.calls is not None and question.is_right(answer.calls)


def _report(figures: dict[str, Figures]) -> None:
    theirs = figures[PEER]
    click.echo(
        "| server | median | p95 | right | first answer | peak memory | eight clients | right with eight |"
    )
    click.echo("|---|---|---|---|---|---|---|---|")
    for name, ours in figures.items():
        p95 = statistics.quantiles([answer.seconds for answer in ours.answers], n=20)[-1]
        launch, peer_launch = (statistics.median(each.launches) for each in (ours, theirs))
        click.echo(
            f"| {name} | {ours.median * 1000:,.0f} ms, {theirs.median / ours.median:.1f}× "
            f"| {p95 * 1000:,.0f} ms "
            f"| {sum(ours.right)}/{len(ours.right)} | {launch:.2f} s, {peer_launch / launch:.1f}× "
            f"| {ours.peak:,.0f} MiB, {ours.peak / theirs.peak:.0%} "
            f"| {ours.throughput:.1f}/s, {ours.throughput / theirs.throughput:.1f}× "
            f"| {sum(ours.crowded_right)}/{len(ours.crowded_right)} |"
        )
    click.echo("\n| server | passes | tokens | a batched token | floor | median to floor ", nl=False)
    click.echo("| server's time outside passes | client's time outside passes |")
    click.echo("|---|---|---|---|---|---|---|---|")
    for name, ours in figures.items():
        if name != PEER:
            timings = [answer.reply["timings"] for answer in ours.answers]
            inside = sum(t["passes_ms"] for t in timings) / 1000
            tokens = statistics.median(
                t["prompt_tokens"] - t["cached_tokens"] + t["new_tokens"] for t in timings
            )
            cost = statistics.median(ours.token_seconds)
            passes = statistics.median(t["passes"] for t in timings)
            click.echo(
                f"| {name} | {passes:g} | {tokens:g} | {cost * 1000:.1f} ms | {tokens * cost * 1000:.0f} ms "
                f"| {ours.median / tokens / cost:.2f}× | {1 - inside / ours.own_seconds:.1%} "
                f"| {1 - inside / sum(answer.seconds for answer in ours.answers):.1%} |"
            )


if __name__ == "__main__":
    main()
