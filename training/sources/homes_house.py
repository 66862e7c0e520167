"""An invented house, and the ways in which people refer to its rooms and devices."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from training.sources.homes_hub import Device, load

SPELLINGS: list[Callable[[str], str]] = [*[str] * 6, str.lower, str.capitalize, str.capitalize]


@dataclass
class House:
    devices: list[Device] = field(default_factory=list)
    wordings: dict[str, list[str]] = field(default_factory=dict)  # by a device's or a room's listed name

    def of(self, kinds: Sequence[str]) -> list[Device]:
        return [device for device in self.devices if device.kind in kinds]

    def word(self, listed: str, chance: random.Random) -> str:
        return chance.choice(self.wordings[listed])


def make_house(intents: Sequence[str], size: int, chance: random.Random) -> House:
    data, house, spell = load("homes_house"), House(), chance.choice(SPELLINGS)
    floors = chance.choice(data["floors"]) if chance.random() < 0.35 else ["", ""]
    rooms = []
    for floor, choices in zip(floors, data["rooms"].values(), strict=True):
        for room, *loose in chance.sample(choices, 1 + size // 10 + chance.randint(0, 1)):
            rooms.append((room, spell(floor)))
            house.wordings[spell(room)] = [room.lower()] * 3 + [room, *loose]
    groups = dict.fromkeys(load("homes_hub")["intents"][intent]["group"] for intent in intents)
    kinds = [kind for group in groups for kind in data["needs"].get(group, [])]
    everything = [sort.partition("/")[0] for sort in data["devices"]] + ["light"] * 9 + ["switch", "lock"]
    kinds += chance.choices(everything, k=max(3, size - len(kinds)))
    for kind in kinds:
        sort = chance.choice([sort for sort in data["devices"] if sort.partition("/")[0] == kind])
        entry = chance.choice(data["devices"][sort])
        room, floor = ("", "") if entry[0] == "^" else chance.choice(rooms)
        base = re.split("[=~]", entry.lstrip("*^"))[0]
        if kind == "vacuum" and house.of([kind]):
            continue
        if any(d.area == spell(room) and d.kind == kind == "climate" for d in house.devices):
            continue
        name = f"{room} {base}" if entry[0] == "*" else base
        if spell(name) in house.wordings:
            continue
        is_first = not any(device.name.lower().endswith(base.lower()) for device in house.devices)
        aliases = re.findall("=([^=~]+)", entry) if is_first and chance.random() < 0.45 else []
        loose = re.findall("~([^=~]+)", entry)
        if entry[0] == "*":
            loose = [f"{room} {word}" for word in loose] + [f"{base} in the {room}"] * (base != "Light")
        elif room and kind != "sensor":
            loose.append(chance.choice([f"{base} in the {room}", f"{room} {base}"]))
        house.wordings[spell(name)] = [name.lower()] * 3 + [name, *aliases * 3, *map(str.lower, loose)]
        listed = tuple(spell(alias.title()) for alias in aliases)
        house.devices.append(Device(spell(name), kind, spell(room), listed, sort.partition("/")[2], floor))
    chance.shuffle(house.devices)
    if chance.random() < 0.5:
        house.devices.sort(key=lambda device: device.name)
    return house
