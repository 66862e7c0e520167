"""English requests to a house's hub, each with the intents and slots that it stands for."""

import random
import re
from dataclasses import dataclass
from typing import Any

from training.sources.homes_house import House
from training.sources.homes_hub import Ask, Device, load
from training.sources.homes_words import expand, number

Slots = dict[str, Any]
SPANS = [
    ("half an hour", {"minutes": 30}),
    ("an hour", {"hours": 1}),
    ("an hour and a half", {"hours": 1, "minutes": 30}),
    ("a quarter of an hour", {"minutes": 15}),
    ("a minute", {"minutes": 1}),
    ("two and a half minutes", {"minutes": 2, "seconds": 30}),
]
UNITS = [["minutes"]] * 5 + [["hours"], ["seconds"], ["hours", "minutes"], ["minutes", "seconds"]]
PERCENTS = ("brightness", "position", "percentage", "volume_level")


@dataclass
class Request:
    text: str
    asks: list[Ask]
    is_dictated: bool = False
    last: Device | None = None  # the device that the text ends by naming

    @property
    def is_command(self) -> bool:
        return self.text[0] not in "=?"


def request(intent: str, house: House, chance: random.Random) -> Request | None:
    forms = load("homes_requests")["requests"][intent]
    form = chance.choices(forms, [form.get("weight", 1) for form in forms])[0]
    devices = house.of([chance.choice(form["kinds"])]) if "kinds" in form else house.devices
    if not devices:
        return None
    device = chance.choice(devices)
    template = text = expand(chance.choice(form["say"]), chance)
    if "{room}" in template and not device.area:
        return None
    slots = dict(form.get("slots", {}))
    for hole in re.findall(r"{(\w+)}", template):
        if hole == "it" and form.get("groups") and (group := _group(device, house, chance)):
            words, values = group
        else:
            words, values = _fill(hole, device, house, chance)
        text, slots = text.replace(f"{{{hole}}}", words), slots | values
    if "room_domain" in form:
        slots["domain"] = form["room_domain"]
    if device.kind == "cover" and "name" in slots and "s in the" in text:
        return None  # "the blinds in the den" may as well mean the room's
    last = device if template.endswith("{it}") and "name" in slots else None
    return Request(" ".join(text.split()), [(intent, slots)], form.get("dictated", False), last)


def mention(device: Device, house: House, chance: random.Random) -> str:
    return chance.choice(["the "] * 7 + ["my ", "", ""]) + house.word(device.name, chance)


def _group(device: Device, house: House, chance: random.Random) -> tuple[str, Slots] | None:
    """Now and then, all the devices like this one in its room, on its floor or anywhere."""
    sort = "/".join(filter(None, [device.kind, device.device_class]))
    nouns = load("homes_house")["plurals"].get(sort)
    if not nouns or not device.area or chance.random() < 0.6:
        return None
    noun = chance.choice(nouns)
    slots = {"domain": device.kind} | ({"device_class": device.device_class} if device.device_class else {})
    if noun == "light" and sum(other.area == device.area for other in house.of(["light"])) < 2:
        return None  # a room's only light is as well called by its name
    if noun != "light" and chance.random() < 0.1:
        return expand(f"all [the|of the] {noun} [in the house]", chance), slots
    if noun != "light" and device.floor and chance.random() < 0.3:
        place = ("" if device.floor.endswith("stairs") else "on the ") + device.floor.lower()
        return expand(f"(the|all the) {noun} {place}", chance), slots | {"floor": device.floor}
    if any(
        other.name.lower().rstrip("s") == f"{device.area.lower()} {noun}".rstrip("s")
        for other in house.devices
    ):
        return None
    room = house.word(device.area, chance)
    every = "" if noun == "light" else "[all] "
    forms = f"(the {room} {noun}|{every}the {noun} in the {room}|{room} {noun}|the {noun} in the {room})"
    return expand(forms, chance), slots | {"area": device.area}


def _fill(hole: str, device: Device, house: House, chance: random.Random) -> tuple[str, Slots]:
    values = load("homes_requests")["values"]
    if hole == "on":
        hole = chance.choice(["", "player", "player", "place"])
    if hole in ("it", "player"):
        return "on " * (hole == "player") + mention(device, house, chance), {"name": device.name}
    if hole in ("room", "place"):
        return "in the " * (hole == "place") + house.word(device.area, chance), {"area": device.area}
    if hole == "name":
        words = [words for words in house.wordings[device.name] if " in the " not in words]
        return chance.choice(words), {"name": device.name}
    if hole == "list":
        name = house.word(device.name, chance)
        name += "" if name.lower().endswith("list") else " list"
        return chance.choice(["the ", "my ", "our "]) + name, {"name": device.name}
    if hole in values:
        value = chance.choice(values[hole])
        return str(value), {{"timer": "name", "kelvin": "temperature"}.get(hole, hole): value}
    return _amount(hole, chance) if hole else ("", {})


def _amount(hole: str, chance: random.Random) -> tuple[str, Slots]:
    if hole in (*PERCENTS, "rise", "fall"):
        value = chance.choice(
            [chance.randrange(10, 100, 10), chance.randrange(5, 100, 5), chance.randint(2, 99)]
        )
        value = value if hole in PERCENTS else chance.choice([5, 10, 15, 20, 25])
        words = number(value, chance)
        words += chance.choice(["%", "%", " percent", ""] if words.isdigit() else [" percent"])
        return words, {hole: value} if hole in PERCENTS else {
            "volume_step": value if hole == "rise" else -value
        }
    if hole == "temperature":
        degrees = chance.choice(
            [chance.randint(16, 25), chance.randint(62, 76), chance.randint(17, 22) + 0.5]
        )
        return number(degrees, chance), {hole: degrees}
    if hole == "which":
        name = chance.choice(load("homes_requests")["values"]["timer"])
        words, span = _span(chance, is_adjective=True)
        named = (f"{name} timer", {"name": name})
        timed = (f"{words} timer", {f"start_{unit}": count for unit, count in span.items()})
        words, slots = chance.choice([("timer", {}), named, named, timed])
        return chance.choice(["the ", "my "]) + words, dict(slots)
    return _span(chance, is_adjective=hole == "span_adjective")


def _span(chance: random.Random, is_adjective: bool) -> tuple[str, Slots]:
    if not is_adjective and chance.random() < 0.15:
        return chance.choice(SPANS)
    span = {
        unit: chance.randint(1, 4 if unit == "hours" else chance.choice([12, 55]))
        for unit in chance.choice(UNITS)
    }
    parts = [
        f"{number(n, chance)} {unit[:-1] if is_adjective or n == 1 else unit}" for unit, n in span.items()
    ]
    return (" " if is_adjective else chance.choice([" and ", " "])).join(parts), span
