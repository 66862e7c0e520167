"""Generated requests with dates, times and lengths, labelled with English phrases for code to resolve."""

import datetime
import functools
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from training.corpus import Step, ToolSet
from training.sources.dates_slots import Filling, slot
from training.sources.dates_speech import Speaker

LANGUAGES = {"en": 10, "de": 2, "es": 2, "it": 3, "nl": 2, "zh": 2, "fr": 1, "pt": 1}
CLOCKS = (
    "",
    "",
    "date: {0:%Y-%m-%d %a %H:%M}",
    "date: {0:%Y-%m-%d %a}; time: {0:%H:%M}",
    "Today is {0:%Y-%m-%d}. Current time is {0:%H:%M}.",
    "You are a personal assistant. It is now {0:%A, %B %d, %Y %H:%M}. Time zone: Europe/Lisbon",
)
REQUESTS = 24


@functools.cache
def load(name: str) -> Any:
    return yaml.safe_load(Path(__file__).with_name(f"dates_{name}.yaml").read_text(encoding="utf-8"))


def tool_sets(shared: Path, chance: random.Random) -> Iterator[ToolSet]:
    while True:
        now = datetime.datetime(2024, 1, 1) + datetime.timedelta(minutes=chance.randrange(2_000_000))
        tool_set = ToolSet("dates", system=chance.choice(CLOCKS).format(now), today=now.date())
        names = chance.sample(list(load("tools")), chance.choice([1, 2, 3, 4]))
        for name in names:
            _add_tool(tool_set, name, now.date(), REQUESTS // len(names), chance)
        yield tool_set


def _add_tool(tool_set: ToolSet, name: str, today: datetime.date, count: int, chance: random.Random) -> None:
    spec = load("tools")[name]
    when = slot(chance.choice(spec["kinds"]), load("parameters"), spec.get("past", False), chance)
    fields = ({spec["takes"]: {"type": "string"}} if "takes" in spec else {}) | when.fields
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    tool_set.tools.append({"name": name, "description": chance.choice(spec["about"]), "parameters": schema})
    languages = [language for language in LANGUAGES if language in spec]
    for language in chance.choices(languages, [LANGUAGES[each] for each in languages], k=count):
        template = chance.choice(spec[language])
        said = when.fill(Speaker(load("wordings")[language], today, chance))
        if "takes" in spec and chance.random() < 0.06:
            said = Filling("", dict.fromkeys(when.fields, ...))
        arguments = dict(said.arguments)
        if words := re.search(r"\[(.*)\]", template):
            arguments[spec["takes"]] = chance.choice(words[1].split("|"))
            template = template.replace(words[0], arguments[spec["takes"]])
        text = template.format(when=said.text) if said.text else re.sub(" ?{when}", "", template).strip()
        tool_set.conversations.append([Step("dates", text, False, [{"name": name, "arguments": arguments}])])
