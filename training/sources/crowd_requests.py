"""Reads the requests of HWU64, SNIPS and CLINC150, and decides whose slots can be trusted."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from training import kept_out
from training.sources.crowd_intents import Catalogue, Intent

Span = tuple[str, int, int]  # slot, start, end
Labelled = tuple[str, list[Span]]
Values = dict[str, str | int]

WORD = re.compile(r"[\w'$@]+")
NUMBERS = {
    word: value
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
} | {"twenty": 20, "fifty": 50}
TITLES = {"object_name", "movie_name", "restaurant_name", "location_name", "body", "phrase", "task"}
COMMON = 4  # uses outside any slot that make a word part of an intent's ordinary phrasing
PERSONAL = re.compile(r"\b(my|i|our)\b")  # other out-of-scope requests are trivia, a kept-out domain


@dataclass(frozen=True)
class Request:
    source: str
    text: str
    values: Values | None = None  # by slot; None when they cannot be trusted


def read_requests(folder: Path, intent: Intent, catalogue: Catalogue) -> list[Request]:
    rows = [
        (source, text, _with_marks(text, spans, intent))
        for source in intent.sources
        for text, spans in _read(folder, source)
        if re.search(intent.must, text, re.I)
        and not re.search(intent.never, text, re.I)
        and not catalogue.strays.search(text)
    ]
    outside = Counter(word for _, text, spans in rows for word in _outside(text, spans))
    inside = Counter(
        word
        for _, text, spans in rows
        for slot, start, end in spans
        if slot not in intent.ignored
        for word in WORD.findall(text[start:end].lower())
    )
    ordinary = catalogue.plain | {
        word
        for word, count in outside.items()
        if count >= max(COMMON, 3 * inside[word]) and not catalogue.telling.search(word)
    }
    requests = {}
    for source, text, spans in rows:
        values = _values(text, spans, intent)
        is_doubtful = any(re.search(intent.doubt, form, re.I) for form in (text, _annotated(text, spans)))
        if intent.params and not source.startswith("snips"):  # only SNIPS labels every value
            is_doubtful |= not ordinary.issuperset(_outside(text, spans))
            is_doubtful |= any(catalogue.unclear.search(str(value)) for value in (values or {}).values())
        requests[text.lower()] = Request(source, text.strip(), None if is_doubtful else values)
    return list(requests.values())


def read_chat(folder: Path, catalogue: Catalogue) -> list[Request]:
    """Small talk, and requests that no tool here serves."""
    texts = [text for name in catalogue.chat for text, _ in _read(folder, f"clinc150/{name}")[:25]]
    texts += [text for text, _ in _read(folder, "clinc150/oos") if PERSONAL.search(text)]
    return [Request("clinc150", text) for text in texts if not catalogue.strays.search(text)]


def _read(folder: Path, source: str) -> list[Labelled]:
    corpus, name = source.split("/")
    if corpus == "snips" and name not in kept_out.SNIPS_INTENTS:
        path = folder / "snips" / f"train_{name}_full.json"
        rows = json.loads(path.read_text(encoding="utf-8"))[name]
        return [_join([(part.get("entity", ""), part["text"]) for part in row["data"]]) for row in rows]
    if corpus == "hwu64" and name.split("_")[0] not in kept_out.HWU64_SCENARIOS:
        with (folder / "hwu64" / "trainset" / f"{name}.csv").open(encoding="utf-8") as file:
            return [_hwu64(row) for row in csv.DictReader(file, delimiter=";")]
    if corpus == "clinc150" and name not in kept_out.CLINC150_INTENTS:
        return [(text, []) for text, label in _clinc150(folder) if label == name]
    raise ValueError(f"{source} is kept out or unknown")


@cache
def _clinc150(folder: Path) -> list[list[str]]:
    parts = json.loads((folder / "clinc150" / "data_full.json").read_text(encoding="utf-8"))
    return [row for part in ("train", "val", "oos_train", "oos_val") for row in parts[part]]


def _hwu64(row: dict[str, str]) -> Labelled:
    """The worker's own capitals and closing punctuation are restored where nothing else was changed."""
    parts = re.findall(r"\[(\w+) : (.*?)\]|([^[]+)", row["answer_annotation"])
    text, spans = _join([(slot, value or rest) for slot, value, rest in parts])
    typed = row["answer_from_user"] or ""
    return typed if typed.lower().rstrip(".?!") == text.lower() else text, spans


def _join(parts: list[tuple[str, str]]) -> Labelled:
    text, spans = "", []
    for slot, part in parts:
        if slot:
            spans.append((slot, len(text), len(text) + len(part)))
        text += part
    return text, spans


def _with_marks(text: str, spans: list[Span], intent: Intent) -> list[Span]:
    """Adds the slots that the source does not label. A dictated text swallows the slots within it."""
    for mark in intent.marks:
        if match := mark.search(text.lower().rstrip(".?!")):
            for slot in match.groupdict():
                start, end = match.span(slot)
                if slot == "body":
                    spans = [span for span in spans if span[2] <= start]
                    end = len(text)
                if all(other != slot and (last <= start or end <= first) for other, first, last in spans):
                    spans = [*spans, (slot, start, end)]
    return sorted(spans, key=lambda span: span[1])


def _pieces(text: str, spans: list[Span]) -> Iterator[tuple[str, str]]:
    position = 0
    for slot, start, end in spans:
        yield "", text[position:start]
        yield slot, text[start:end]
        position = end
    yield "", text[position:]


def _outside(text: str, spans: list[Span]) -> list[str]:
    return [word for slot, piece in _pieces(text.lower(), spans) if not slot for word in WORD.findall(piece)]


def _annotated(text: str, spans: list[Span]) -> str:
    return "".join(f"[{slot} : {piece}]" if slot else piece for slot, piece in _pieces(text, spans))


def _values(text: str, spans: list[Span], intent: Intent) -> Values | None:
    owners = {slot: key for key, parameter in intent.params.items() for slot in parameter.slots}
    values: Values = {}
    for slot, start, end in spans:
        if slot in intent.ignored:
            continue
        value = _trim(slot, text[start:end].strip())
        if slot not in owners or owners[slot] in values or not value:
            return None
        if slot not in intent.numbers:
            values[owners[slot]] = value
        elif value.isdigit() or value.lower() in NUMBERS:
            values[slot] = int(value) if value.isdigit() else NUMBERS[value.lower()]
        else:
            return None
    return values


def _trim(slot: str, value: str) -> str:
    if slot in TITLES:
        return value
    value = re.sub(r"^((at|on|for|the|my|our) )+", "", value)
    if slot in ("person", "relation", "date"):
        return re.sub(r"'s$|(?<=today)s$|(?<=tomorrow)s$", "", value)
    return re.sub(r" list$", "", value) if slot == "list_name" else value
