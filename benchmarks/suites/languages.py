"""Home commands in several languages, for tools described in English. Only the choice of tool is scored."""

import functools
from pathlib import Path

from benchmarks.suites import home_assistant
from benchmarks.suites.question import Question, balanced, tool
from needle.protocol import Call
from training import kept_out

_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
TOOLS = [
    tool("turn_on", "Turn on a light, fan or switch.", device=_TEXT, room=_TEXT),
    tool("turn_off", "Turn off a light, fan or switch.", device=_TEXT, room=_TEXT),
    tool("set_light", "Set a light's brightness or colour.", room=_TEXT, percent=_NUMBER, colour=_TEXT),
    tool("open_cover", "Open blinds, curtains, shutters or a garage door.", device=_TEXT, room=_TEXT),
    tool("close_cover", "Close blinds, curtains, shutters or a garage door.", device=_TEXT, room=_TEXT),
    tool("set_temperature", "Set the thermostat.", degrees=_NUMBER, room=_TEXT),
    tool("get_temperature", "Read the indoor temperature.", room=_TEXT),
    tool("start_timer", "Start a timer.", hours=_NUMBER, minutes=_NUMBER, seconds=_NUMBER, name=_TEXT),
    tool("cancel_timer", "Cancel a timer.", name=_TEXT),
    tool("pause_media", "Pause the music or the TV.", device=_TEXT),
    tool("next_track", "Skip to the next track.", device=_TEXT),
    tool("set_volume", "Set the volume.", percent=_NUMBER, device=_TEXT),
    tool("add_to_shopping_list", "Add an item to the shopping list.", item=_TEXT),
    tool("get_weather", "Get the weather.", place=_TEXT),
    tool("get_time", "Tell the current time."),
]
_NAMES = {
    ("light", "HassTurnOn"): "turn_on",
    ("fan", "HassTurnOn"): "turn_on",
    ("light", "HassTurnOff"): "turn_off",
    ("fan", "HassTurnOff"): "turn_off",
    ("light", "HassLightSet"): "set_light",
    ("cover", "HassTurnOn"): "open_cover",
    ("cover", "HassTurnOff"): "close_cover",
    ("climate", "HassClimateSetTemperature"): "set_temperature",
    ("climate", "HassClimateGetTemperature"): "get_temperature",
    ("homeassistant", "HassStartTimer"): "start_timer",
    ("homeassistant", "HassCancelTimer"): "cancel_timer",
    ("media_player", "HassMediaPause"): "pause_media",
    ("media_player", "HassMediaNext"): "next_track",
    ("media_player", "HassSetVolume"): "set_volume",
    ("shopping_list", "HassShoppingListAddItem"): "add_to_shopping_list",
    ("weather", "HassGetWeather"): "get_weather",
    ("homeassistant", "HassGetCurrentTime"): "get_time",
}


def languages(shared: Path) -> list[Question]:
    """Thirty in each language, as even among the tools as the data allows."""
    questions = []
    for language in kept_out.HOME_ASSISTANT_LANGUAGES:
        names = {
            command.text: name
            for command in home_assistant.read(shared, language, 4)
            if (name := _NAMES.get((command.domain, command.intent)))
            and "conversation_command" not in command.slots  # a delayed command, which no tool here offers
        }
        for text in balanced(names, 30, names.get):
            rule = functools.partial(_calls_only, names[text])
            questions.append(
                Question(text, TOOLS, [{"name": names[text]}], rule, "date: 2026-03-14 Sat", language)
            )
    return questions


def _calls_only(name: str, calls: list[Call]) -> bool:
    return [call["name"] for call in calls] == [name]
