"""Requests in other languages, each as an action and the values that it states."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from training import kept_out

LANGUAGES = ("de", "es", "fr", "nl", "pl", "pt", "zh-cn")
MARK = re.compile(r"\[(\w+):([^\]]+)\]")
NUMBERS = ("brightness", "position", "temperature", "volume_level")
SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}
ACTIONS = {
    "HassCancelAllTimers": "timer.clear",
    "HassCancelTimer": "timer.cancel",
    "HassClimateGetTemperature": "climate.get",
    "HassClimateSetTemperature": "climate.set",
    "HassDecreaseTimer": "timer.less",
    "HassGetCurrentDate": "clock.date",
    "HassGetCurrentTime": "clock.time",
    "HassIncreaseTimer": "timer.more",
    "HassListAddItem": "list.todo",
    "HassMediaNext": "media_player.next",
    "HassMediaPause": "media_player.pause",
    "HassMediaPrevious": "media_player.previous",
    "HassMediaUnpause": "media_player.resume",
    "HassPauseTimer": "timer.pause",
    "HassRespond": "chat.chat",
    "HassSetVolume": "media_player.volume",
    "HassShoppingListAddItem": "list.shopping",
    "HassStartTimer": "timer.start",
    "HassTimerStatus": "timer.status",
    "HassUnpauseTimer": "timer.resume",
    "HassVacuumReturnToBase": "vacuum.dock",
    "HassVacuumStart": "vacuum.start",
}


@dataclass
class Request:
    action: str
    text: str
    values: dict[str, Any] | None  # None where they cannot be trusted


@dataclass
class Test:
    """One of Home Assistant's tests: several wordings of one command."""

    action: str
    intent: str
    slots: dict[str, Any]
    sentences: list[str]


def load(path: Path) -> Any:
    return yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)


def everyday_requests() -> Iterator[Request]:
    for action, lines in load(Path(__file__).with_name("languages_everyday.yaml")).items():
        for line in lines.splitlines():
            values = {name: int(text) if text.isdigit() else text for name, text in MARK.findall(line)}
            yield Request(action, MARK.sub(r"\2", line), values or None)


def home_tests(folder: Path) -> Iterator[Test]:
    entities = load(folder / "_fixtures.yaml")["entities"]
    domains = {entity["name"].lower(): entity["id"].partition(".")[0] for entity in entities}
    for path in sorted(folder.glob("[a-z]*.yaml")):
        for test in load(path).get("tests") or []:
            if not test["sentences"] or kept_out.home_assistant(folder.name, test["sentences"]):
                continue
            intent, slots = test["intent"]["name"], dict(test["intent"].get("slots") or {})
            if slots.get("name") == "all":
                del slots["name"]
            if "area" in slots and slots["area"] == (test["intent"].get("context") or {}).get("area"):
                slots["speaker_area"] = slots.pop("area")
            domain = path.name.partition("_Hass")[0]
            if domain == "homeassistant":
                named = [domains[name] for name in spellings(slots.get("name", "")) if name in domains]
                domain = slots.get("domain") or next(iter(named), "")
            if action := _action(intent, domain, slots):
                yield Test(action, intent, slots, test["sentences"])


def spellings(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return sorted((str(text).strip().lower() for text in values), key=len, reverse=True)


def _action(intent: str, domain: str, slots: dict[str, Any]) -> str | None:
    if "conversation_command" in slots or (domain, slots.get("device_class")) == ("cover", "door"):
        return None
    if intent in ("HassTurnOn", "HassTurnOff"):
        return f"{domain.replace('script', 'scene')}.{intent.removeprefix('HassTurn').lower()}"
    if intent == "HassSetPosition":
        return f"{domain}.position"
    if intent == "HassLightSet":
        return "light.color" if "color" in slots else "light.brightness"
    if intent == "HassGetState":
        if domain in ("light", "switch"):
            return "state.device"
        if slots.get("device_class") in ("temperature", "date", "duration", "presence", "occupancy"):
            return None  # a thermostat, clock, timer or presence tool might answer as well
        return f"state.{domain.removeprefix('binary_')}" if "domain" in slots else None
    return ACTIONS.get(intent)


def home_request(test: Test, sentence: str) -> Request:
    is_unlabelled = test.action.startswith(("state.", "scene."))
    return Request(test.action, sentence, None if is_unlabelled else _values(test, sentence))


def _values(test: Test, sentence: str) -> dict[str, Any] | None:
    values: dict[str, Any] = {}
    for slot, value in test.slots.items():
        if slot in ("domain", "temperature_unit") or (slot, test.action) == ("name", "list.todo"):
            continue
        if slot in ("area", "floor", "speaker_area", "name", "item"):
            if span := find_span(value, sentence):
                values[slot if slot in ("name", "item") else "area"] = span
            elif slot != "speaker_area":
                return None
        elif slot == "device_class":
            if value not in ("curtain", "window", "garage"):
                return None
            values["kind"] = value
        else:
            values[slot] = value
    return values if states_numbers(test, sentence) else None


def states_numbers(test: Test, sentence: str) -> bool:
    """False for a level that a word such as "dimmest" stands for."""
    digits = re.findall(r"\d+(?:\.\d+)?", sentence.replace(",", "."))
    return all(str(test.slots[slot]) in digits for slot in NUMBERS if slot in test.slots)


def find_span(value: Any, sentence: str) -> str | None:
    """The value as the sentence spells it, unless it is only a piece of a longer word."""
    for text in spellings(value):
        if match := re.search(rf"(?<![a-zà-ž]){re.escape(text)}(?![a-zà-ž])", sentence, re.IGNORECASE):
            return match[0]
    return None
