"""Home Assistant's own tools and prompt, in the homes of its sentence tests.

A call is right if it would do the same as the label, however it picks out the devices.
"""

import functools
import json
import re
from pathlib import Path
from typing import Any

from benchmarks.suites import home_assistant
from benchmarks.suites.home_assistant import Command, Device
from benchmarks.suites.question import Question, balanced
from benchmarks.suites.scoring import plain
from needle.protocol import Call
from training import kept_out

LANGUAGES = (kept_out.LANGUAGE, "de")
_READ = "homeassistant__GetLiveContext"
_RENAMED = dict.fromkeys(("HassGetState", "HassClimateGetTemperature", "HassGetWeather"), _READ)
_RENAMED |= dict.fromkeys(("HassGetCurrentDate", "HassGetCurrentTime"), "llm__GetDateTime")
_FILTERS = ("name", "area", "domain", "device_class")
_SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}


def assist(shared: Path) -> list[Question]:
    """Fifty in each language, as even among the intents and kinds of device as the data allows."""
    tools = json.loads((shared / "real_tools/home-assistant-assist.json").read_bytes())
    prompt = (shared / "real_tools/home-assistant-assist.system.txt").read_text(encoding="utf-8")
    names = {name.split("__")[1]: name for name in (entry["function"]["name"] for entry in tools)} | _RENAMED
    questions = []
    for language in LANGUAGES:
        home = home_assistant.devices(shared, language)
        system = _with_devices(prompt, home)
        labels = {
            command.text: (command, label)
            for command in home_assistant.read(shared, language, 3)
            if command.intent in names and (label := _label(command, names[command.intent], home))
        }
        for command, label in balanced(labels.values(), 50, lambda pair: (pair[0].domain, pair[0].intent)):
            rule = functools.partial(does_the_same, label, home)
            questions.append(Question(command.text, tools, [label], rule, system, language))
    return questions


def _with_devices(prompt: str, home: list[Device]) -> str:
    listing = "".join(
        f"- names: {each.name}\n  domain: {each.domain}\n" + f"  areas: {each.area}\n" * bool(each.area)
        for each in sorted(home, key=lambda each: each.name)
    )
    return re.sub(r"(?m)(^(- |  )\w+: .*\n)+", lambda _: listing, prompt, count=1)


def _label(command: Command, name: str, home: list[Device]) -> Call | None:
    """None unless the sentence itself gives the values, and the home has the devices."""
    slots = {key: value[0] if isinstance(value, list) else value for key, value in command.slots.items()}
    slots = {key: value for key, value in slots.items() if key not in ("state", "temperature_unit")}
    said = [str(value) for key, value in slots.items() if key not in ("domain", "device_class", "color")]
    if "floor" in slots or "conversation_command" in slots:  # the prompt tells of neither
        return None
    if not all(re.search(rf"(?i)(?<!\d){re.escape(value)}(?!\d)", command.text) for value in said):
        return None
    label: Call = {"name": name, "arguments": slots}
    if not _acts_on_devices(name):
        return label
    if command.domain != "homeassistant":
        slots.setdefault("domain", command.domain)
    # The prompt says to ask which area is meant, and the tests leave out which covers of an area are.
    is_vague = "name" not in slots and ("area" not in slots or command.domain == "cover")
    return label if _targets(label, home) and (name == _READ or not is_vague) else None


def does_the_same(label: Call, home: list[Device], calls: list[Call]) -> bool:
    if not calls or any(
        call["name"] != label["name"] or _settings(call) != _settings(label) for call in calls
    ):
        return False
    if not _acts_on_devices(label["name"]):
        return len(calls) == 1
    wanted, reached = _targets(label, home), [_targets(call, home) for call in calls]
    everything = set().union(*reached)
    # Reading more than was asked for does no harm.
    return all(reached) and (wanted <= everything if label["name"] == _READ else wanted == everything)


def _acts_on_devices(name: str) -> bool:
    return not re.search("Timer|^todo__|^llm__", name)


def _targets(call: Call, home: list[Device]) -> set[Device]:
    filters = {key: plain(value) for key in _FILTERS if (value := call["arguments"].get(key))}
    if call["arguments"].get("floor") or not (filters or call["name"] == _READ):
        return set()
    platform = call["name"].split("__")[0]
    return {
        device
        for device in home
        if platform in ("intent", "homeassistant", device.domain)
        and all(
            plain(getattr(device, key)) in (value if isinstance(value, list) else [value])
            for key, value in filters.items()
        )
    }


def _settings(call: Call) -> dict[str, Any]:
    """The arguments that do not pick out devices, with each length of time in seconds."""
    settings: dict[str, Any] = {"length": 0, "start_length": 0}
    for key, value in call["arguments"].items():
        if (unit := key.removeprefix("start_")) in _SECONDS:
            settings[key.replace(unit, "length")] += value * _SECONDS[unit]
        elif value != "" and not (key in _FILTERS and _acts_on_devices(call["name"])):
            settings[key] = plain(value)
    return settings
