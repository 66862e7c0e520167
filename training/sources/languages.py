"""Requests in other languages, for tools described in English."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import starmap
from pathlib import Path
from typing import TypeVar

from training.corpus import Step, ToolSet
from training.sources.languages_apps import Families, Pools, action_of, draw_tools, label, read_families
from training.sources.languages_hub import Wording, hub_set, read_devices
from training.sources.languages_requests import (
    LANGUAGES,
    Test,
    everyday_requests,
    home_request,
    home_tests,
)

Item = TypeVar("Item")

# Polish devices are named by patterns, which a hub cannot list.
HUB_LANGUAGES = tuple(language for language in LANGUAGES if language != "pl")
# How often an action is put to a hub, against 1 for the others.
HUB_TURNS = {"light": 3, "cover": 2, "lock": 2, "climate": 2, "switch": 2}
# How often a family of home tools is drawn, against 1 for the others.
WEIGHTS = {"power": 6, "cover": 3, "timer": 3, "state": 2, "dimmer": 2, "lock": 2, "climate": 2, "valve": 0.4}
# Actions that are `none` unless the set has one of the families that might do them.
HOME_RIVALS = {
    "state.device": {"state"},
    "state.lock": {"state"},
    "state.cover": {"state"},
    "light.on": {"power", "dimmer", "scene"},
    "light.off": {"power", "dimmer", "scene"},
    "light.color": {"dimmer"},
    "climate.set": {"climate"},
    "cover.on": {"cover", "lock"},
    "lock.on": {"lock", "cover"},
    "clock.time": {"clock", "state"},
    "call.start": set(),
    "event.show": set(),
    "bank.balance": set(),
    "photo.add": set(),
}
EVERYDAY_RIVALS = {
    "reminder": {"calendar", "note"},
    "calendar": {"reminder", "booking", "note"},
    "note": {"reminder"},
    "groceries": {"note", "order", "reminder"},
    "order": {"groceries", "search", "booking"},
    "booking": {"calendar", "search", "order"},
    "search": {"order"},
}


def tool_sets(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    folder = shared / "public_data" / "home_assistant"
    tests = {language: list(home_tests(folder / language)) for language in LANGUAGES}
    home = _home_pools([test for language in LANGUAGES for test in tests[language]], chance)
    everyday = {
        action: _cycle(requests, chance)
        for action, requests in _by_action(list(everyday_requests()), lambda request: request.action).items()
    }
    home_tools = read_families("languages_home_tools.txt")
    everyday_tools = read_families("languages_everyday_tools.txt")
    orders = _cycle(list(everyday_tools), chance)
    houses = {language: read_devices(folder / language) for language in HUB_LANGUAGES}
    commands = {language: _balanced(tests[language], chance) for language in HUB_LANGUAGES}
    for language in _cycle(list(HUB_LANGUAGES), chance):
        yield hub_set(houses[language], commands[language], chance)
        yield _everyday_set(everyday_tools, [next(orders) for _ in range(5)], everyday, chance)
        yield _home_set(home_tools, everyday | home, chance)


def _home_set(families: Families, pools: Pools, chance: random.Random) -> ToolSet:
    order = sorted(families, key=lambda family: chance.expovariate(WEIGHTS.get(family, 0.7)))
    drawn = draw_tools(families, order, chance.randint(5, 14), chance)
    absent = [action for action, rivals in HOME_RIVALS.items() if rivals.isdisjoint(drawn.title.split())]
    return _filled(drawn, pools, absent, chance)


def _everyday_set(families: Families, order: list[str], pools: Pools, chance: random.Random) -> ToolSet:
    drawn = draw_tools(families, list(dict.fromkeys(order)), chance.randint(8, 14), chance)
    shown = drawn.title.split()
    absent = [
        action_of(mapping)
        for family, wordings in families.items()
        if family not in shown and EVERYDAY_RIVALS.get(family, set()).isdisjoint(shown)
        for (mapping,) in wordings[0].conversations
    ]
    return _filled(drawn, pools, absent, chance)


def _filled(drawn: ToolSet, pools: Pools, absent: list[str], chance: random.Random) -> ToolSet:
    """Gives every action its turn, so that opposites stand side by side."""
    count = min(50, round(3.4 * len(drawn.tools)))
    mappings = _cycle([mapping for (mapping,) in drawn.conversations], chance)
    steps = []
    for _ in range(count):
        if chance.random() < 0.1:
            action = chance.choice(absent) if absent and chance.random() < 0.8 else "chat.chat"
            steps.append(Step(action, next(pools[action]).text, False))
        else:
            mapping = next(mappings)
            steps.append(label(next(pools[action_of(mapping)]), mapping, drawn.tools))
    unique = {step.text: step for step in steps}
    return ToolSet(f"languages:{drawn.title}", drawn.tools, conversations=[[s] for s in unique.values()])


def _home_pools(tests: list[Test], chance: random.Random) -> Pools:
    groups = _by_action(tests, lambda test: test.action)
    return {action: starmap(home_request, _wordings(group, chance)) for action, group in groups.items()}


def _balanced(tests: list[Test], chance: random.Random) -> Iterator[Wording]:
    groups = _by_action(tests, lambda test: test.action)
    pools = {action: _wordings(group, chance) for action, group in groups.items()}
    turns = [action for action in pools for _ in range(HUB_TURNS.get(action.partition(".")[0], 1))]
    return (next(pools[action]) for action in _cycle(turns, chance))


def _wordings(tests: list[Test], chance: random.Random) -> Iterator[Wording]:
    """Up to six wordings of each test before any comes again."""
    while True:
        pairs = [(test, text) for test in tests for text in _some(test.sentences, 6, chance)]
        yield from chance.sample(pairs, len(pairs))


def _by_action(items: list[Item], action: Callable[[Item], str]) -> dict[str, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[action(item)].append(item)
    return groups


def _some(items: list[Item], count: int, chance: random.Random) -> list[Item]:
    return chance.sample(items, min(count, len(items)))


def _cycle(items: list[Item], chance: random.Random) -> Iterator[Item]:
    while True:
        yield from chance.sample(items, len(items))
