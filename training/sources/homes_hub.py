"""A smart-home hub's tools and system text, and the calls that stand for (intent, slots) requests.

    hub = make_hub(devices, chance)                  # or intents=[...] for chosen tools
    calls = hub.label([("HassTurnOn", {"area": "Kitchen", "domain": "light"})])

Intents and slots are named as in Home Assistant's intents.
"""

import csv
import functools
import io
import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from needle.protocol import Call

Ask = tuple[str, dict[str, Any]]
SWITCHES = ("HassTurnOn", "HassTurnOff")


@dataclass(frozen=True)
class Device:
    name: str
    kind: str  # light, cover, lock, todo, ...
    area: str = ""
    aliases: tuple[str, ...] = ()
    device_class: str = ""
    floor: str = ""


@functools.cache
def load(name: str) -> Any:
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8"))


@dataclass
class Hub:
    devices: Sequence[Device]
    keys: dict[str, str]  # each slot's parameter name
    names_take_domain: bool  # as the system text says
    shown: dict[str, dict[str, Any]] = field(default_factory=dict)  # tools by intent
    system: str = ""

    @property
    def tools(self) -> list[dict[str, Any]]:
        return list(self.shown.values())

    def label(self, asks: Sequence[Ask]) -> list[Call] | None:
        """The calls; [] where no shown tool does it; None where there is no one right answer."""
        calls = []
        for asked, slots in asks:
            intent = load("homes_hub")["same"].get(asked, asked)
            if intent not in self.shown:
                if self._has_stand_in(intent, slots):
                    return None
            elif call := self._call(intent, slots):
                calls.append(call)
            else:
                return None
        return calls

    def _kind(self, slots: dict[str, Any]) -> str:
        kinds = sorted({device.kind for device in self.devices if device.name == slots.get("name")})
        return str(slots.get("domain") or (kinds[0] if len(kinds) == 1 else ""))

    def _has_stand_in(self, intent: str, slots: dict[str, Any]) -> bool:
        if intent not in load("homes_hub")["intents"]:
            return True
        like = load("homes_hub")["intents"][intent].get("like", [])
        if intent in SWITCHES:
            like = {
                "cover": ["HassSetPosition"],
                "valve": ["HassSetPosition"],
                "fan": ["HassFanSetSpeed"],
                "vacuum": ["HassVacuumStart", "HassVacuumReturnToBase"],
                "media_player": ["HassMediaPause", "HassMediaUnpause"],
            }.get(self._kind(slots), [])
        elif intent in ("HassSetPosition", "HassLightSet", "HassFanSetSpeed"):
            like = SWITCHES if any(value in (0, 100) for value in slots.values()) else []
        return any(other in self.shown for other in like)

    def _call(self, intent: str, slots: dict[str, Any]) -> Call | None:
        tool, spec = self.shown[intent], load("homes_hub")["intents"][intent]
        schemas = tool["parameters"]["properties"]
        own = [slot.rstrip("!") for slot in spec["slots"]]
        if not own:
            return {"name": tool["name"], "arguments": {}}
        renamed = {"name": "list" if "list" in own else "timer" if "timer" in own else "name"}
        renamed["temperature"] = "kelvin" if "kelvin" in own else "temperature"
        values = {renamed.get(slot, slot): value for slot, value in slots.items()}
        kind = self._kind(slots) or ("cover" if "device_class" in slots else "")
        kind = kind or (spec["kinds"][0] if len(spec.get("kinds", [])) == 1 else "")
        values.pop("domain", None)
        if "name" in values:
            values.pop("device_class", None)
            if sum(device.name == values["name"] for device in self.devices) == 1:
                values = {slot: value for slot, value in values.items() if slot not in ("area", "floor")}
            takes_domain = self.names_take_domain
        else:
            takes_domain = intent in SWITCHES or any(s in values for s in ("area", "floor", "device_class"))
        if takes_domain and kind and "domain" in own and self.keys["domain"] in schemas:
            values["domain"] = kind
        arguments = {}
        first = [slot for slot in ("name", "area", "floor", "domain", "device_class") if slot in values]
        for slot in dict.fromkeys([*first, *values]):
            if slot not in own or self.keys[slot] not in schemas:
                return None
            schema, value = schemas[self.keys[slot]], values[slot]
            if schema.get("type") == "array":
                value = value if isinstance(value, list) else [value]
            for item in value if isinstance(value, list) else [value]:
                if item not in schema.get("items", schema).get("enum", [item]):
                    return None
            if isinstance(value, list) != (schema.get("type") == "array"):
                return None
            arguments[self.keys[slot]] = value
        if any(key not in arguments for key in tool["parameters"]["required"]):
            return None
        in_order = {key: arguments[key] for key in schemas if key in arguments}
        return {"name": tool["name"], "arguments": in_order}


def _groups() -> list[str]:
    return list(dict.fromkeys(spec["group"] for spec in load("homes_hub")["intents"].values()))


def choose_intents(chance: random.Random, count: int, wanted: Sequence[str] = ()) -> list[str]:
    """`count` intents: the wanted ones, the usual ones of a large set, then look-alikes group by group."""
    data = load("homes_hub")
    chosen = [data["same"].get(intent, intent) for intent in wanted]
    chosen = [intent for intent in chosen if intent in data["intents"]]
    if count > 4:
        chosen += [*SWITCHES, "HassGetState", "HassLightSet"]
    groups = _groups()
    for group in chance.sample(groups, len(groups)):
        members = [intent for intent, spec in data["intents"].items() if spec["group"] == group]
        chosen += chance.sample(members, chance.randint((len(members) + 1) // 2, len(members)))
    return list(dict.fromkeys(chosen))[:count]


def make_hub(devices: Sequence[Device], chance: random.Random, intents: Sequence[str] = ()) -> Hub:
    """A hub with a tool for each of `intents`, or with 8 to 22 tools of its own choice."""
    data = load("homes_hub")
    intents = intents or choose_intents(chance, chance.randint(8, 22))
    scheme = chance.choice(["intent", "intent", "prefixed", "prefixed", "camel", "snake", "snake", "dotted"])
    is_plain = scheme in ("intent", "prefixed")
    keys = {s: v["names"][0] if is_plain else chance.choice(v["names"]) for s, v in data["slots"].items()}
    hub = Hub(devices, keys, names_take_domain=chance.random() < 0.55)
    common, share = chance.choice(data["namespaces"]), chance.choice([0, 0.5, 0.5, 1])
    namespaces = {group: common if chance.random() < share else group for group in _groups()}
    schemas = _schemas(devices, chance, is_plain)
    dropped = [slot for slot in ("floor", "device_class", "kelvin") if chance.random() < 0.15]
    is_told_in_system = chance.random() < 0.4
    rules = []
    for intent in dict.fromkeys(data["same"].get(intent, intent) for intent in intents):
        spec = data["intents"][intent]
        name = _tool_name(intent, scheme, namespaces[spec["group"]], chance)
        about = chance.choice(spec["about"])
        if "also" in spec and not is_told_in_system:
            about = f"{about.rstrip('.')}. {chance.choice(spec['also'])}"
        elif intent in data["system"]:
            rules.append(chance.choice(data["system"][intent]).format(tool=name))
        slots = [slot for slot in spec["slots"] if slot not in dropped]
        if not is_plain and chance.random() < 0.3:
            slots.sort(key=lambda slot: slot in ("name", "area", "floor", "domain", "device_class"))
        properties = {keys[slot.rstrip("!")]: dict(schemas[slot.rstrip("!")]) for slot in slots}
        if "domain" in slots and "kinds" in spec:
            only = {"type": "string", "enum": spec["kinds"]}
            is_list = schemas["domain"]["type"] == "array"
            properties[keys["domain"]] = {"type": "array", "items": only} if is_list else only
        required = [keys[slot[:-1]] for slot in slots if slot.endswith("!") and chance.random() < 0.8]
        parameters = {"type": "object", "properties": properties, "required": required}
        hub.shown[intent] = {"name": name, "description": about, "parameters": parameters}
    words = data["system"]
    rules.append(
        chance.choice(words["with_domain" if hub.names_take_domain else "name_alone"]).format(**keys)
    )
    rules += chance.sample(words["extra"], chance.randint(1, 4))
    chance.shuffle(rules)
    text = chance.choice([" ", "\n", "\n- "]).join([chance.choice(words["opening"]), *filter(None, rules)])
    listing = f"{chance.choice(words['heading'])}\n{_listing(devices, keys, chance)}"
    hub.system = f"{text}\n{listing}" if chance.random() < 0.85 else f"{listing}\n\n{text}"
    return hub


def _tool_name(intent: str, scheme: str, namespace: str, chance: random.Random) -> str:
    spec = load("homes_hub")["intents"][intent]
    snake: str = chance.choice(spec["names"])
    camel: str = chance.choice(spec.get("camel", [intent]))
    return {
        "intent": camel,
        "prefixed": f"{namespace}__{camel}",
        "camel": snake.title().replace("_", ""),
        "snake": snake,
        "dotted": f"{namespace}.{snake}",
    }[scheme]


def _schemas(devices: Sequence[Device], chance: random.Random, is_plain: bool) -> dict[str, dict[str, Any]]:
    data = load("homes_hub")
    schemas: dict[str, dict[str, Any]] = {}
    described = chance.choice([0, 0, 0.3, 0.8])
    for slot, spec in data["slots"].items():
        schemas[slot] = {"type": spec.get("type", "string")}
        if "range" in spec:
            schemas[slot] |= {"minimum": spec["range"][0], "maximum": spec["range"][1]}
    if chance.random() < 0.3:
        schemas["domain"]["enum"] = sorted({device.kind for device in devices} | {"light", "cover"})
    schemas["device_class"]["enum"] = data["classes"] + data["other_classes"] * (chance.random() < 0.4)
    for slot in ("domain", "device_class"):
        if chance.random() < (0.9 if is_plain else 0.4):
            schemas[slot] = {"type": "array", "items": schemas[slot]}
    steps = {"type": "string", "enum": ["up", "down"]}
    schemas["volume_step"] = {"anyOf": [steps, {"type": "integer", "minimum": -100, "maximum": 100}]}
    for slot, spec in data["slots"].items():
        if "about" in spec and (slot == "kelvin" or chance.random() < described):
            schemas[slot]["description"] = chance.choice(spec["about"])
    return schemas


def _listing(devices: Sequence[Device], keys: dict[str, str], chance: random.Random) -> str:
    form = chance.choice(["yaml", "yaml", "joined", "joined", "bullets", "rooms", "csv", "json"])
    rows = []
    for device in devices:
        row = {"name": device.name, "aliases": ", ".join(device.aliases), keys["domain"]: device.kind}
        if form == "joined":
            row = {"names": ", ".join([device.name, *device.aliases]), keys["domain"]: device.kind}
        rows.append(row | {"class": device.device_class, keys["area"]: device.area})
    if form in ("yaml", "joined"):
        text = "\n".join("- " + "\n  ".join(f"{k}: {v}" for k, v in row.items() if v) for row in rows)
    elif form == "json":
        text = json.dumps([{k: v for k, v in row.items() if v} for row in rows], ensure_ascii=False)
    elif form == "csv":
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows([list(rows[0]), *(row.values() for row in rows)])
        text = out.getvalue().rstrip()
    elif form == "bullets":
        text = "\n".join(f"* {_entry(d)}{f' - {d.area}' if d.area else ''}" for d in devices)
    else:
        areas = dict.fromkeys(device.area for device in devices)
        text = "\n".join(
            f"{area or 'No area'}: " + "; ".join(_entry(d) for d in devices if d.area == area)
            for area in areas
        )
    for floor in dict.fromkeys(device.floor for device in devices if device.floor):
        areas = dict.fromkeys(device.area for device in devices if device.floor == floor)
        text += f'\nFloor "{floor}": {", ".join(areas)}'
    return text


def _entry(device: Device) -> str:
    kind = "/".join(filter(None, [device.kind, device.device_class]))
    return f"{device.name} ({kind}{', also called ' * bool(device.aliases)}{' or '.join(device.aliases)})"
