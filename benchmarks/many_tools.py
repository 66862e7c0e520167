"""needle beside llama-server when requests bring many tools: `scripts/bench-tools`."""

import itertools
import os
import random
import statistics
import time
from dataclasses import replace
from pathlib import Path

import click

from benchmarks import accuracy, contenders, peer, suites
from benchmarks.contenders import Answer, Contender
from needle import config
from needle.model.cache import ensure
from needle.model.catalogue import RECIPES
from training.corpus import shared_option

CONTEXT, PEER_CONTEXT = 8192, 16384  # the peer's prompt spells the tools out in JSON


def with_new_tools() -> list[suites.Question]:
    """One request for each three held-out sets, with the 15 tools of all three."""
    questions = [each for part in ("dev", "test") for each in suites.held_out(part) if each.expected]
    firsts = [next(group) for _, group in itertools.groupby(questions, lambda each: each.tools)]
    threes = zip(firsts[::3], firsts[1::3], firsts[2::3], strict=False)
    return [
        replace(three[0], tools=list({tool["name"]: tool for each in three for tool in each.tools}.values()))
        for three in threes
    ]


def race(name: str, questions: list[suites.Question], servers: list[Contender], warm: bool) -> str:
    answers: list[list[Answer]] = [[] for _ in servers]
    chance, prompt = random.Random(1), None
    for question in questions:
        if warm and prompt != (prompt := (question.tools, question.system)):
            for server in servers:
                server.ask("hello there", question.tools, question.system)
        for at in chance.sample(range(len(servers)), len(servers)):
            contenders.rest()
            answers[at].append(servers[at].ask(question.input, question.tools, question.system))
    theirs, ours = (statistics.median(answer.seconds for answer in each) for each in answers)
    right = [
        sum(a.calls is not None and q.is_right(a.calls) for q, a in zip(questions, each, strict=True))
        for each in answers
    ]
    return (
        f"| {name} | {theirs * 1000:,.0f} ms | {ours * 1000:,.0f} ms, {theirs / ours:.1f}× "
        f"| {right[0]}/{len(questions)} | {right[1]}/{len(questions)} |"
    )


@click.command()
@click.option("--limit", default=30, show_default=True, help="Requests from each set of people's.")
@shared_option
def main(limit: int, shared: Path) -> None:
    os.environ["TZ"] = "UTC"  # labels give times in UTC
    time.tzset()
    weights = ensure(RECIPES["stock"], config.default_cache_dir())
    with (
        contenders.peer([], peer.llama_server(), weights, context=PEER_CONTEXT) as theirs,
        contenders.needle([], "--context", CONTEXT, "--timeout", 300) as ours,
    ):
        click.echo("| requests | llama-server | needle | right, llama-server | right, needle |")
        click.echo("|---|---|---|---|---|")
        for name in "phone", "home_assistant":
            questions = [question for question in accuracy.load(name, shared, None) if question.expected]
            click.echo(race(f"`{name}`", suites.spread(questions, limit), [theirs, ours], warm=True))
        click.echo(race("the first with 15 new tools", with_new_tools(), [theirs, ours], warm=False))


if __name__ == "__main__":
    main()
