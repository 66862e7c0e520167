"""Assistants whose system text lists what the tools act on: mostly smart homes. Model-labelled."""

import itertools
import random
import re
from collections.abc import Iterator
from pathlib import Path

from training.corpus import Step, ToolSet
from training.sources.homes_asks import Request, mention, request
from training.sources.homes_house import House, make_house
from training.sources.homes_hub import SWITCHES, Hub, choose_intents, load, make_hub
from training.sources.homes_lists import list_set
from training.sources.homes_words import dress, expand

WEIGHTS = {"HassTurnOn": 5, "HassTurnOff": 5, "HassGetState": 4, "HassLightSet": 3, "HassStartTimer": 2}
LONGEST_SYSTEM = 3000
SIZES = ["large", "small", "list", "large", "small", "large", "list", "small"]


def tool_sets(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    seen: set[str] = set()
    for count, size in enumerate(itertools.cycle(SIZES)):
        if count % 400 == 0:
            seen.clear()
        yield list_set(chance, seen) if size == "list" else _home_set(size == "small", chance, seen)


def _home_set(is_small: bool, chance: random.Random, seen: set[str]) -> ToolSet:
    specs = load("homes_hub")["intents"]
    askable = list(specs)
    if is_small:
        first = "HassLightSet" if chance.random() < 0.15 else _pick(askable, chance)
        near = _siblings([first], askable)
        others = [chance.choice(chance.choice([near, near, askable])) for _ in range(chance.randint(0, 3))]
        intents = list(dict.fromkeys([first, *others]))
    else:
        intents = choose_intents(chance, chance.randint(8, chance.choice((22, 22, 40))))
    others = _siblings(intents, askable) + chance.sample(askable, 3) if is_small else askable
    absent = [intent for intent in others if intent not in intents]
    while True:
        house = make_house(
            [*intents, "HassTurnOn", *absent * is_small], chance.randint(6, 14 if is_small else 30), chance
        )
        hub = make_hub(house.devices, chance, intents)
        if 400 <= len(hub.system) <= LONGEST_SYSTEM:
            break
    tool_set = ToolSet("smart home", hub.tools, hub.system)
    shown = [intent for intent in intents if intent in askable]
    for _ in range(min(70, 6 + 2 * len(intents) + len(hub.system) // 100)):
        draw = chance.random()
        is_absent = bool(absent) and draw < (0.35 if is_small else 0.05)
        for _attempt in range(12):
            if draw > 0.93:
                steps = _idle(shown, house, hub, chance)
            else:
                steps = _conversation(absent if is_absent else shown, house, hub, chance)
            if steps and steps[0].text not in seen:
                seen.add(steps[0].text)
                tool_set.conversations.append(steps)
                break
    return tool_set


def _siblings(intents: list[str], among: list[str]) -> list[str]:
    specs = load("homes_hub")["intents"]
    groups = {specs[intent]["group"] for intent in intents}
    if groups & {"home", "light", "cover", "fan", "climate"}:
        groups |= {"home", "light"}
    return [intent for intent in among if specs[intent]["group"] in groups]


def _pick(intents: list[str], chance: random.Random) -> str:
    return chance.choices(intents, [WEIGHTS.get(intent, 1) for intent in intents])[0]


def _conversation(intents: list[str], house: House, hub: Hub, chance: random.Random) -> list[Step]:
    first = request(_pick(intents, chance), house, chance)
    if not first:
        return []
    words, draw, (intent, slots) = load("homes_requests"), chance.random(), first.asks[0]
    turns: list[Request | None] = [first]
    peers = [d for d in house.of([first.last.kind]) if d != first.last] if first.last else []
    if draw < 0.12 and first.is_command and not first.is_dictated and intent in hub.shown:
        turns = [_joined(first, request(_pick(intents, chance), house, chance), chance)]
    elif draw < 0.19 and intent in SWITCHES:
        turns = [_all_but(intent, house, chance)]
    elif draw < 0.5 and peers and first.is_command and intent in hub.shown and intent != "HassGetState":
        peer = chance.choice(peers)
        other, ask = mention(peer, house, chance), (intent, slots | {"name": peer.name})
        correction = expand(chance.choice(words["corrections"]), chance).format(first.text, it=other)
        follow_up = "=" + expand(chance.choice(words["follow_ups"]), chance).format(it=other)
        turns = [first, Request(follow_up, [ask])]
        if draw < 0.42:
            both = Request(f"{first.text} and {other}", [*first.asks, ask])
            turns = [both if draw < 0.3 else Request(correction, [ask])]
    steps = []
    for turn in turns:
        if not turn or (calls := hub.label(turn.asks)) is None:
            return []
        if (
            len(calls) < len(turn.asks)
            and "HassTurnOn" in hub.shown
            and re.search("(turn|switch) on ", turn.text)
        ):
            return []  # switching on is part of what was asked
        text = dress(turn.text, chance, turn.is_dictated)
        if any(str(value) in turn.text and str(value) not in text for value in slots.values()):
            return []  # a capital has changed a value's spelling
        steps.append(Step("homes", text, False, calls))
    return steps


def _joined(first: Request, second: Request | None, chance: random.Random) -> Request | None:
    """Two commands in one, unless either might take its target from the other."""
    if not second or not second.is_command:
        return None
    (one, slots), (two, others) = first.asks[0], second.asks[0]
    targets = [values.get("name") or values.get("area") for values in (slots, others)]
    specs = load("homes_hub")["intents"]
    is_alike = specs[one]["group"] == specs[two]["group"] or {one, two} & {*SWITCHES}
    if targets[0] == targets[1] or one == two == "HassGetState" or (is_alike and not all(targets)):
        return None
    text = first.text + chance.choice(load("homes_requests")["joins"]) + second.text
    return Request(text, first.asks + second.asks, second.is_dictated)


def _all_but(intent: str, house: House, chance: random.Random) -> Request | None:
    lights = house.of(["light"])
    spared = chance.choice(lights)
    everything = "(all the lights|every light|all lights)"
    if len(in_room := [light for light in lights if light.area == spared.area]) > 1:
        lights, everything = in_room, f"{everything} in the {house.word(spared.area, chance)}"
    if not 2 <= len(lights) <= 5:
        return None
    template = chance.choice(load("homes_requests")["exceptions"][intent])
    text = expand(template.format(all=everything, it=mention(spared, house, chance)), chance)
    return Request(text, [(intent, {"name": light.name}) for light in lights if light != spared])


def _idle(intents: list[str], house: House, hub: Hub, chance: random.Random) -> list[Step]:
    """Small talk, what no hub does, or a command that is forbidden."""
    words = load("homes_requests")
    if chance.random() < 0.25:
        asked = request(_pick(intents, chance), house, chance)
        if not asked or not asked.is_command or asked.is_dictated or not hub.label(asked.asks):
            return []
        text = expand(chance.choice(words["negations"]), chance).format(asked.text)
        return [Step("homes", dress(f"={text}", chance), False, negated=True)]
    device = chance.choice(house.of(["light"]))
    text = expand(chance.choice(words["idle"] + words["knowledge"]), chance)
    text = text.format(it=mention(device, house, chance), room=house.word(device.area, chance))
    return [Step("homes", dress(text, chance), False)]
