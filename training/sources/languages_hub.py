"""Home commands in one language for a hub whose system text lists that language's devices."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from training.corpus import Step, ToolSet
from training.sources.homes_hub import SWITCHES, Device, Hub, choose_intents, make_hub
from training.sources.languages_requests import Test, find_span, load, spellings, states_numbers

Wording = tuple[Test, str]
MOST_DEVICES = 16


def read_devices(folder: Path) -> list[Device]:
    fixtures = load(folder / "_fixtures.yaml")
    floors = {floor["id"]: floor["name"] for floor in fixtures.get("floors", [])}
    areas = {area["id"]: area for area in fixtures["areas"]}
    devices = []
    for entity in fixtures["entities"]:
        area = areas.get(entity.get("area"), {})
        kind = entity["id"].partition(".")[0]
        sort = (entity.get("attributes") or {}).get("device_class", "") if kind == "cover" else ""
        floor = floors.get(area.get("floor"), "")
        if kind != "weather" and not set("([|") & set(entity["name"]):
            devices.append(Device(entity["name"], kind, area.get("name", ""), (), sort, floor))
    return devices


def hub_set(house: list[Device], wordings: Iterator[Wording], chance: random.Random) -> ToolSet:
    """Draws the commands first, and lists the devices that they need."""
    intents = choose_intents(chance, chance.randint(8, 16), ["HassClimateSetTemperature", "HassStartTimer"])
    devices = chance.sample(house, 2)
    asks = {}
    for _ in range(70):
        test, text = next(wordings)
        slots = _slots(test, text, house)
        needed = None if slots is None else _needed(test, slots, [*devices, *house])
        if slots is not None and needed is not None:
            wider = list(dict.fromkeys([*devices, *needed]))
            if len(wider) <= MOST_DEVICES:
                devices, asks[text] = wider, (test, slots)
    chance.shuffle(devices)
    hub = make_hub(devices, chance, intents)
    steps = [step for text, (test, slots) in asks.items() if (step := _step(hub, test, text, slots))]
    nones = [step for step in steps if not step.calls][:4]
    steps = [step for step in steps if step.calls][:50] + nones
    return ToolSet("languages: hub", hub.tools, hub.system, conversations=[[step] for step in steps])


def _slots(test: Test, text: str, house: list[Device]) -> dict[str, Any] | None:
    """The test's slots, with names as the hub lists them. None where the sentence is not enough."""
    slots = {slot: value for slot, value in test.slots.items() if slot != "temperature_unit"}
    is_timer = test.action.startswith("timer.")
    if area := slots.pop("speaker_area", None):
        if find_span(area, text):
            slots["area"] = area
        elif not is_timer:
            return None
    for slot in ("name", "area", "floor", "item"):
        if slot not in slots:
            continue
        if slot == "item" or (slot == "name" and is_timer):
            slots[slot] = find_span(slots[slot], text)
        else:
            listed = [getattr(device, slot) for device in house]
            slots[slot] = next((name for name in listed if name.lower() in spellings(slots[slot])), None)
    if test.intent in SWITCHES:
        slots.setdefault("domain", test.action.partition(".")[0])
    return None if None in slots.values() else slots


def _needed(test: Test, slots: dict[str, Any], house: list[Device]) -> list[Device] | None:
    """A device that the command can mean, if it is about devices."""
    kind = slots.get("domain") or test.action.partition(".")[0]
    wanted: dict[str, Any] = {slot: slots[slot] for slot in ("area", "floor") if slot in slots}
    if kind in ("timer", "clock", "chat"):
        if not wanted:
            return []
    elif "name" in slots:
        wanted["name"] = slots["name"]
    else:
        wanted["kind"] = kind
    fitting = [device for device in house if all(getattr(device, k) == v for k, v in wanted.items())]
    return fitting[:1] or None


def _step(hub: Hub, test: Test, text: str, slots: dict[str, Any]) -> Step | None:
    calls = [] if test.action == "chat.chat" else hub.label([(test.intent, slots)])
    if calls is not None and (not calls or states_numbers(test, text)):
        return Step(test.action, text, False, calls)
    if test.intent not in hub.shown:
        return None
    name = hub.shown[test.intent]["name"]
    return Step(test.action, text, False, [{"name": name, "arguments": {}}], is_name_only=True)
