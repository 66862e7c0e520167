"""A phone assistant with 16 tools, and the same tools five at a time, asked what people asked of others."""

import collections
import re
from pathlib import Path
from typing import Any

import jsonschema_rs

from benchmarks.suites import clinc150, hwu64, snips
from benchmarks.suites.question import Question, balanced, field, tool
from benchmarks.suites.scoring import labelled
from benchmarks.suites.slots import Utterance, trusted

SYSTEM = "date: 2026-03-14 Sat"
DAYS = {"today": "2026-03-14", "tomorrow": "2026-03-15"}
_TIME = field("string", "24-hour time, HH:MM")
_DATE = field("string", "Only if the user names a day", format="date")
_TOOLS = [
    tool("set_alarm", "Set an alarm.", "time", time=_TIME, date=_DATE),
    tool("cancel_alarm", "Delete the alarm that is set for a time.", "time", time=_TIME, date=_DATE),
    tool("list_alarms", "List the alarms that are set."),
    tool("start_timer", "Start a countdown timer.", "seconds", seconds=field("integer", "Length in seconds")),
    tool(
        "get_weather",
        "Get the weather forecast.",
        location=field("string", "Leave out for the current location"),
        date=_DATE,
    ),
    tool(
        "play_music",
        "Play music.",
        artist=field("string", "Artist or band"),
        song=field("string", "Song title"),
        genre=field("string", "Genre"),
        app=field("string", "Streaming service to use"),
    ),
    tool(
        "add_to_playlist",
        "Add music to a playlist.",
        "playlist",
        playlist=field("string", "Name of the playlist"),
        item=field("string", "Song, album or artist; leave out for what is playing"),
    ),
    tool("skip_track", "Skip to the next song."),
    tool("launch_game", "Start a game.", "name", name=field("string", "Name of the game")),
    tool(
        "adjust_volume",
        "Turn the volume up or down, or mute it.",
        "action",
        action={"type": "string", "enum": ["up", "down", "mute"]},
    ),
    tool(
        "get_news",
        "Get the latest news.",
        topic=field("string", "Subject or place"),
        source=field("string", "News outlet"),
    ),
    tool("get_stock_price", "Get a stock quote.", "company", company=field("string", "Name or ticker")),
    tool("define_word", "Look up a word in the dictionary.", "word", word={"type": "string"}),
    tool("find_recipe", "Find a recipe.", "dish", dish={"type": "string"}),
    tool("get_traffic", "Get current road traffic.", location=field("string", "Road, area or destination")),
    tool(
        "book_ride",
        "Book a taxi.",
        destination=field("string", "Where to go"),
        provider=field("string", "Taxi company, if the user names one"),
    ),
]
TOOLS = {entry["name"]: entry for entry in _TOOLS}
FIVES = (
    ("set_alarm", "cancel_alarm", "list_alarms", "start_timer", "get_weather"),
    ("play_music", "add_to_playlist", "skip_track", "launch_game", "adjust_volume"),
    ("get_news", "get_stock_price", "define_word", "find_recipe", "get_weather"),
    ("get_traffic", "book_ride", "set_alarm", "play_music", "get_news"),
)

# An intent's tool, and the parameter for each slot; "" for one that only tells the intent.
# A request with any other slot is left out.
_WHEN = {"time": "time", "date": "date"}
_SKY = dict.fromkeys(("weather_descriptor", "condition_description", "condition_temperature"), "")
INTENTS: dict[str, tuple[str, dict[str, str]]] = {
    "alarm_set": ("set_alarm", _WHEN),
    "alarm_remove": ("cancel_alarm", _WHEN),
    "alarm_query": ("list_alarms", {}),
    "timer": ("start_timer", {"duration": "seconds"}),
    "weather_query": ("get_weather", _SKY | {"place_name": "location", "date": "date"}),
    "GetWeather": ("get_weather", _SKY | {"city": "location", "country": "location", "timeRange": "date"}),
    "play_music": ("play_music", {"artist_name": "artist", "song_name": "song", "music_genre": "genre"}),
    "PlayMusic": ("play_music", {"artist": "artist", "track": "song", "genre": "genre", "service": "app"}),
    "AddToPlaylist": (
        "add_to_playlist",
        {"playlist": "playlist", "artist": "item", "entity_name": "item", "playlist_owner": ""},
    ),
    "next_song": ("skip_track", {}),
    "play_game": ("launch_game", {"game_name": "name"}),
    "audio_volume_up": ("adjust_volume", {}),
    "audio_volume_down": ("adjust_volume", {}),
    "audio_volume_mute": ("adjust_volume", {}),
    "news_query": ("get_news", {"news_topic": "topic", "place_name": "topic", "media_type": "source"}),
    "qa_stock": ("get_stock_price", {"business_name": "company"}),
    "qa_definition": ("define_word", {"definition_word": "word"}),
    "cooking_recipe": ("find_recipe", {"food_type": "dish"}),
    "transport_traffic": ("get_traffic", {"place_name": "location"}),
    "transport_taxi": (
        "book_ride",
        {"place_name": "destination", "transport_agency": "provider", "transport_type": ""},
    ),
}
_MAY_HIDE_A_VALUE = re.compile(
    r"^\S+( \S+)?$|\b(to|in|at|on) (the |my )?\w+\W*$"
)  # two words, or a last "to X"
NO_TOOL = ("are_you_a_bot", "find_phone", "flip_coin", "thank_you", "tire_pressure", "transport_ticket")


def phone(shared: Path) -> list[Question]:
    """Six requests for each tool, and 24 that need none."""
    pools = _pools(shared)
    cases = [case for name in TOOLS for case in pools[name][:6]] + pools[""][:24]
    return [labelled(case | {"tools": _TOOLS}) for case in cases]


def five_tools(shared: Path) -> list[Question]:
    """For each set of five, five requests a tool and five that need none. `phone` has none of them."""
    pools = {name: iter(cases[6 if name else 24 :]) for name, cases in _pools(shared).items()}
    return [
        labelled(next(pools[name]) | {"tools": [TOOLS[each] for each in names]})
        for names in FIVES
        for name in (*names, "")
        for _ in range(5)
    ]


def _pools(shared: Path) -> dict[str, list[dict[str, Any]]]:
    """The cases for each tool, and under "" for none, in a seeded order."""
    intents = collections.defaultdict(list)
    pools: dict[str, list[tuple[str, dict[str, Any]]]] = collections.defaultdict(list)
    # Where two sets have an intent of one name, only the one with slots is used.
    unslotted = [each for each in clinc150.read(shared) if each.intent in ("timer", "next_song", *NO_TOOL)]
    everything = (*hwu64.read(shared), *snips.read(shared), *unslotted)
    for each in {re.sub(r"\W", "", each.text.casefold()): each for each in everything}.values():
        intents[each.intent].append(each)
    for intent in NO_TOOL:
        pools[""] += [(intent, {"input": each.text, "expect": []}) for each in intents[intent]]
    for intent, (name, _) in INTENTS.items():
        pools[name] += [(intent, case) for each in trusted(intents[intent]) if (case := _case(each))]
    return {
        name: [case | {"system": SYSTEM} for _, case in balanced(pool, len(pool), lambda pair: pair[0])]
        for name, pool in pools.items()
    }


def _case(utterance: Utterance) -> dict[str, Any] | None:
    """None unless the slots make a valid call, with one value to a parameter."""
    name, parameters = INTENTS[utterance.intent]
    values: dict[str, list[Any]] = {}
    for slot, words in utterance.slots:
        if slot not in parameters or parameters[slot] in values:
            return None
        if parameters[slot]:
            values[parameters[slot]] = _values(parameters[slot], words, utterance.text)
    if name == "adjust_volume":
        values["action"] = [utterance.intent.rsplit("_", 1)[1]]
    arguments = {key: options[0] for key, options in values.items() if options}
    if len(arguments) < len(values) or not jsonschema_rs.is_valid(TOOLS[name]["parameters"], arguments):
        return None
    if (
        not utterance.slots
        and _MAY_HIDE_A_VALUE.search(utterance.text)
        and TOOLS[name]["parameters"]["properties"]
    ):
        return None
    may_add = {"date": [DAYS["today"]]} if name == "get_weather" else {}
    expect = [{"name": name, "arguments": arguments}]
    return {"input": utterance.text, "expect": expect, "may_add": may_add | values}


def _values(parameter: str, words: str, text: str) -> list[Any]:
    """The right values for a slot's words, or none if no rule reads them."""
    if parameter == "date":
        day = DAYS.get(words.casefold())
        return [day, *[None] * (day == DAYS["today"])] if day else []
    if parameter == "time":
        clock = hwu64.CLOCK.fullmatch(words)
        return [f"{int(clock[1]) % 12 + 12 * (clock[3] in 'pP'):02}:{clock[2] or '00'}"] if clock else []
    if parameter == "seconds":
        count, unit = words.split()
        return [int(count) * {"s": 1, "m": 60, "h": 3600}[unit[0]]]
    if parameter == "destination" and not re.search(rf"(?i)\b(to|for) (the |my )?{re.escape(words)}", text):
        return []  # the slot is any place, and may be where the ride starts
    if parameter == "location" and re.search(r"(?i)\b(near(by)?|here|me)\b", words):
        return [words, None]  # the current location
    if parameter == "location" and " from " in text:
        return []  # a route has two places
    # Labellers differ on whether an article, a possessive or the kind of thing belongs to the value.
    bare = re.sub(r"(?i)^(the|an?|my) |(['’]s| game| playlist)$", "", words)
    return [words, bare, *re.findall(rf"(?i)\b(?:the|an?|my) {re.escape(bare)}", text)]
