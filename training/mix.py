"""The one shuffled mix that the adapter is trained on."""

import dataclasses
import datetime
import random
from collections.abc import Callable, Iterator
from pathlib import Path

from needle.backends.vocabulary import Vocabulary
from needle.notation.compact import CompactNotation
from needle.notation.interface import Preamble
from needle.notation.syntax import COMPACT
from needle.protocol import Turn
from needle.tools.toolset import compile_tools
from needle.tuning.packing import Pack
from training import augment, clocks, lengths
from training.corpus import Step, ToolSet
from training.sources import crowd, dates, homes, languages, seal, written

Source = Callable[[Path, random.Random], Iterator[ToolSet]]

# Each source, with its share of the tokens.
SOURCES: dict[str, tuple[Source, float]] = {
    "commands": (written.commands, 0.04),
    "apps": (written.apps, 0.07),
    "assistants": (written.assistants, 0.16),
    "contrasts": (written.contrasts, 0.5),
    "look_alikes": (written.look_alikes, 0.01),
    "pasted": (written.pasted, 0.02),
    "crowd": (crowd.tool_sets, 0.09),
    "homes": (homes.tool_sets, 0.03),
    "languages": (languages.tool_sets, 0.02),
    "dates": (dates.tool_sets, 0.05),
    "seal": (seal.tool_sets, 0.01),
}
LEAST_TOKENS = 1000  # smaller tool sets share a step
WIDEST_GAP = 2000  # positions between the system text and the request
SHORT_SYSTEM = 200  # characters that are cheap to show twice


def packs(vocabulary: Vocabulary, shared: Path, seed: int, tokens: int) -> list[Pack]:
    """The source that is furthest behind its share gives the next tool set."""
    notation, chance = CompactNotation(vocabulary), random.Random(seed)
    streams = {name: draw(shared, random.Random(f"{seed} {name}")) for name, (draw, _) in SOURCES.items()}
    spent, made = dict.fromkeys(SOURCES, 0), [Pack()]
    while sum(spent.values()) < tokens:
        if len(made[-1].tokens) >= LEAST_TOKENS:
            made.append(Pack())
        name, before = min(spent, key=lambda name: spent[name] / SOURCES[name][1]), len(made[-1].tokens)
        tool_set = clocks.uncounted(lengths.unconverted(augment.vary(next(streams[name]), chance)))
        _add(made[-1], tool_set, notation, vocabulary, chance)
        spent[name] += len(made[-1].tokens) - before
    return made


def _add(
    pack: Pack, tool_set: ToolSet, notation: CompactNotation, vocabulary: Vocabulary, chance: random.Random
) -> None:
    """Some requests are shown the first tool alone, as a large catalogue's are."""
    tools, first = tool_set.tools, tool_set.tools[0]["name"]
    today = tool_set.today or datetime.date(2025, 1, 1) + datetime.timedelta(chance.randrange(1200))
    whole = Preamble(compile_tools(tools, tool_set.title), tool_set.system, today)
    alone = dataclasses.replace(whole, tools=compile_tools(tools[:1], tool_set.title))
    is_cheap = len(tools) > 1 and len(tool_set.system) < SHORT_SYSTEM
    show_alone = is_cheap and chance.random() < (0.6 if len(tools) <= 4 else 0.25)
    gap = chance.randrange(WIDEST_GAP) if chance.random() < 0.5 else 0
    for conversation in tool_set.conversations:
        turns = [_turn(step) for step in conversation]
        needed = {call["name"] for turn in turns for call in turn.calls}
        fits_alone = needed <= {first} and not any(step.negated for step in conversation)
        preamble = alone if show_alone and fits_alone and chance.random() < 0.55 else whole
        for count, step in enumerate(conversation, 1):
            answer = notation.answer(preamble.tools, turns[count - 1])
            if step.is_name_only:
                tool = preamble.tools.tools[step.calls[0]["name"]]
                answer = vocabulary.plain(COMPACT.name(notation.name(tool)))
            pack.teach(notation.prompt(preamble, turns[:count]), answer, gap if preamble is whole else 0)
        if show_alone and needed and first not in needed and chance.random() < 0.1:
            # A request for a sibling tool is the nearest miss there is.
            pack.add(notation, alone, [Turn(turns[0].input)])


def _turn(step: Step) -> Turn:
    said = Turn(results=step.text) if step.is_result else Turn(step.text)
    return dataclasses.replace(
        said, calls=step.calls, message=step.say, withheld="negated" if step.negated else None
    )
