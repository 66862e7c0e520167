"""Crowd workers' requests (HWU64, SNIPS, CLINC150) against sets of look-alike assistant tools."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from training.corpus import Step, ToolSet
from training.sources.crowd_intents import Intent, Tool, read_catalogue, word_tool
from training.sources.crowd_requests import Request, read_chat, read_requests

NONE_SHARE = 0.15
NAME_ONLY_SHARE = 0.2


class Pool:
    """Deals each request once before it deals any again."""

    def __init__(self, requests: list[Request], chance: random.Random) -> None:
        self.requests = requests
        self._chance = chance
        self._left: list[Request] = []

    def deal(self, fits: Callable[[Request], bool] = lambda _: True) -> Request | None:
        if not self._left:
            self._left = self._chance.sample(self.requests, len(self.requests))
        for index, request in enumerate(self._left):
            if fits(request):
                return self._left.pop(index)
        return None


class Dealer:
    def __init__(self, folder: Path, chance: random.Random) -> None:
        catalogue = read_catalogue()
        self.chance = chance
        self.intents = catalogue.intents
        self.chat = Pool(read_chat(folder, catalogue), chance)
        self.full: dict[Intent, Pool] = {}
        self.named: dict[Intent, Pool] = {}
        self.weights: dict[Intent, float] = {}  # favours intents with many requests that state values
        for intent in self.intents:
            requests = read_requests(folder, intent, catalogue)
            stated = [request for request in requests if request.values]
            bare = [request for request in requests if request.values == {}]
            bare = chance.sample(bare, min(len(bare), 15 + len(stated) // 4))
            self.full[intent] = Pool(stated + bare, chance)
            self.named[intent] = Pool([request for request in requests if request.values is None], chance)
            self.weights[intent] = min(5 + sum(len(request.values or {}) for request in stated), 900) ** 0.5

    def tool_set(self) -> ToolSet:
        low, high = self.chance.choices([(4, 7), (8, 11), (12, 18), (19, 20)], [23, 22, 50, 5])[0]
        tools = self._tools(self.chance.randint(low, high))
        count = min(6 + 2 * len(tools), 42)
        steps: dict[str, Step] = {}
        for _ in range(count):
            roll = self.chance.random()
            draw = self._none if roll < NONE_SHARE else self._full
            draw = self._name_only if roll > 1 - NAME_ONLY_SHARE else draw
            if step := next(filter(None, (draw(tools) for _ in range(5))), None):
                steps[step.text] = step
        conversations = [[step] for step in steps.values()]
        return ToolSet("crowd", [tool.schema for tool in tools], conversations=conversations)

    def _tools(self, size: int) -> list[Tool]:
        """Adds a weighty intent, then some of its look-alikes, until the set is full."""
        tools: list[Tool] = []
        while len(tools) < size:
            first = self.chance.choices(
                self.intents, [self.weights[intent] ** 1.5 for intent in self.intents]
            )[0]
            group = self.chance.choice(first.groups)
            alike = [intent for intent in self.intents if group in intent.groups]
            for intent in [first, *self.chance.sample(alike, min(len(alike), self.chance.randint(2, 5)))]:
                tool = word_tool(intent, self.chance)
                if not any(
                    intent.clashes_with(t.intent) or t.schema["name"] == tool.schema["name"] for t in tools
                ):
                    tools.append(tool)
        return tools[:size]

    def _full(self, tools: list[Tool]) -> Step | None:
        tool = self.chance.choices(tools, [self.weights[tool.intent] for tool in tools])[0]
        request = self.full[tool.intent].deal(lambda request: _arguments(request, tool) is not None)
        if not request:
            return None
        arguments = _arguments(request, tool) or {}
        return Step(
            request.source, request.text, False, [{"name": tool.schema["name"], "arguments": arguments}]
        )

    def _name_only(self, tools: list[Tool]) -> Step | None:
        tool = self.chance.choices(tools, [1 + len(self.named[tool.intent].requests) for tool in tools])[0]
        if not (request := self.named[tool.intent].deal()):
            return None
        step = Step(request.source, request.text, False, is_name_only=True)
        step.calls = [{"name": tool.schema["name"], "arguments": {}}]
        return step

    def _none(self, tools: list[Tool]) -> Step | None:
        absent = [intent for intent in self.intents if not any(intent.clashes_with(t.intent) for t in tools)]
        near = [intent for intent in absent for tool in tools if set(intent.groups) & set(tool.intent.groups)]
        if self.chance.random() < 0.15:
            pool = self.chat
        else:
            intent = self.chance.choice(near if near and self.chance.random() < 0.85 else absent)
            pools = [self.full[intent], self.named[intent]]
            pool = self.chance.choices(pools, [len(pool.requests) for pool in pools])[0]
        request = pool.deal()
        return Step(request.source, request.text, False) if request else None


def _arguments(request: Request, tool: Tool) -> dict[str, Any] | None:
    """The label in the schema's order, or None if the tool cannot hold all that the request states."""
    values = request.values or {}
    if not values.keys() <= tool.names.keys():
        return None
    parameters = tool.schema["parameters"]
    arguments: dict[str, Any] = {}
    for slot, name in tool.names.items():
        if slot in values:
            arguments[name] = values[slot]
            if options := parameters["properties"][name].get("enum"):
                arguments[name] = {option.lower(): option for option in options}.get(
                    str(values[slot]).lower()
                )
        elif name in parameters["required"]:
            arguments[name] = ...
    return None if None in arguments.values() else arguments


def tool_sets(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    dealer = Dealer(shared / "public_data", chance)
    while True:
        yield dealer.tool_set()
