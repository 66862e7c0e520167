"""The tool sets of `data/` and `retrieval/`, alone or pooled into wide prompts."""

import copy
import random
import re
from collections.abc import Iterator
from pathlib import Path

from training import augment, corpus
from training.corpus import Step, ToolSet
from training.sources.dates_phrases import unresolved

MOST_CONVERSATIONS = 40
SHORTEST_PASSAGE = 200  # characters


def commands(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    sets = _read("commands")
    stream = _rounds(sets, chance)
    for tool_set in stream:
        if chance.random() < 0.4:
            augment.add_unused_optionals(tool_set, sets, chance)
        if len(tool_set.tools) > 2 and chance.random() < 0.3:
            tool_set = _pooled(tool_set, stream, chance.randint(9, 20), chance)
        yield tool_set


def apps(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    return _rounds(_read("apps"), chance)


def assistants(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    return _rounds(_read("assistants"), chance)


def contrasts(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    return _rounds(_read("contrasts"), chance)


def look_alikes(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    """Requests that are labelled by tool alone. Those for a tool that is taken away need no call."""
    stream = (_named(each, chance) for each in _rounds(corpus.read_folder(corpus.ROOT / "retrieval"), chance))
    for tool_set in stream:
        yield _pooled(tool_set, stream, chance.randint(12, 20), chance) if chance.random() < 0.3 else tool_set


def pasted(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    """Requests beside text that asks for nothing. Without them, any long text would come to mean no call."""
    passages = [
        step.text
        for tool_set in corpus.read_folder(corpus.ROOT / "data" / "apps")
        for step, *_ in tool_set.conversations
        if len(step.text) > SHORTEST_PASSAGE and not (step.calls or step.negated)
    ]
    for tool_set in _rounds(corpus.read_folder(corpus.ROOT / "data" / "commands"), chance):
        steps = [step for step, *_ in unresolved(tool_set).conversations if _stands_alone(step)]
        if len(steps) < 6 or len(tool_set.tools) > 6:
            continue
        *requests, idle = chance.sample(steps, 6)
        for step in requests:
            passage = " ".join(chance.sample(passages, chance.choice((1, 1, 1, 1, 2, 4))))
            if chance.random() < 0.4:
                passage = " ".join(re.split(r"(?<=\.) ", passage)[: chance.randint(1, 3)])
            parts = [step.text, passage] if chance.random() < 0.75 else [passage, step.text]
            step.text = chance.choice(("\n\n", "\n\n", "\n")).join(parts)
        idle.text, idle.calls = chance.choice(passages), []
        tool_set.conversations = [[step] for step in (*requests, idle)]
        yield tool_set


def _stands_alone(step: Step) -> bool:
    """Whether text beside the request could not be meant as one of its values."""
    values = [value for call in step.calls for value in call["arguments"].values()]
    are_short = all(value is not ... and len(str(value).split()) <= 2 for value in values)
    return bool(step.calls) and are_short and len(step.text) < SHORTEST_PASSAGE / 2


def _read(folder: str) -> list[ToolSet]:
    return [unresolved(each) for each in corpus.read_folder(corpus.ROOT / "data" / folder)]


def _rounds(sets: list[ToolSet], chance: random.Random) -> Iterator[ToolSet]:
    while True:
        yield from map(copy.deepcopy, chance.sample(sets, len(sets)))


def _named(tool_set: ToolSet, chance: random.Random) -> ToolSet:
    absent = tool_set.tools.pop(chance.randrange(len(tool_set.tools)))["name"]
    for name, requests in tool_set.asks.items():
        for text in chance.sample(requests, min(len(requests), 3 if name == absent else 5)):
            step = Step(tool_set.title, text, False)
            if name != absent:
                step.calls, step.is_name_only = [{"name": name, "arguments": {}}], True
            tool_set.conversations.append([step])
    return tool_set


def _pooled(pool: ToolSet, others: Iterator[ToolSet], size: int, chance: random.Random) -> ToolSet:
    """With sets on other subjects, less the requests that a tool of another set might serve."""
    parts = [pool]
    for _, other in zip(range(8), others, strict=False):
        fits = not other.system and other.today in (None, pool.today)
        if fits and not any(_subjects(other) & _subjects(part) for part in parts):
            parts.append(other)
        if sum(len(part.tools) for part in parts) >= size:
            break
    conversations = [
        steps
        for part in parts
        for steps in part.conversations
        if all(step.calls or step.say or step.negated for step in steps)
        or not any(_stems(" ".join(s.text for s in steps)) & _subjects(p) for p in parts if p is not part)
    ]
    pool.tools = list({tool["name"]: tool for part in parts for tool in part.tools}.values())
    pool.conversations = chance.sample(conversations, min(len(conversations), MOST_CONVERSATIONS))
    return pool


def _subjects(tool_set: ToolSet) -> set[str]:
    """What the tools' names say after their verbs."""
    names = (re.split(r"[_.-]|(?<=[a-z])(?=[A-Z])", tool["name"]) for tool in tool_set.tools)
    return _stems(" ".join(word for words in names for word in words[1:] or words))


def _stems(text: str) -> set[str]:
    return {word[:4] for word in re.findall(r"[a-z]{3,}", text.lower())}
