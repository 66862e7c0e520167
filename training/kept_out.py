"""The outside data that `scripts/accuracy` scores on. No training may use it.

Nor may it use `real_tools/`, `hard_cases.json` or any entry of the leaderboard.
"""

import zlib

# Whole domains. Each is kept out of all three sets, whichever of them is scored.
HWU64_SCENARIOS = frozenset(
    {"alarm", "audio", "cooking", "music", "news", "play", "qa", "transport", "weather"}
)
SNIPS_INTENTS = frozenset({"AddToPlaylist", "GetWeather", "PlayMusic"})
CLINC150_INTENTS = frozenset(
    {"alarm", "timer", "change_volume", "weather", "definition", "exchange_rate", "calculator"}
    | {"play_music", "next_song", "what_song", "update_playlist"}
    | {"recipe", "ingredients_list", "cook_time", "traffic", "uber"}
    | {"are_you_a_bot", "find_phone", "flip_coin", "thank_you", "tire_pressure"}
)

NLUPP_FOLDS = range(6)  # of both domains

# One language in all of the outside data, and one test in three of some others.
LANGUAGE = "it"
HOME_ASSISTANT_LANGUAGES = ("de", "it", "nl", "zh-cn")
RECOGNIZERS_LANGUAGES = {"de": "German", "es": "Spanish", "it": "Italian", "nl": "Dutch", "zh-cn": "Chinese"}


def home_assistant(language: str, sentences: list[str]) -> bool:
    """Whether a test is kept out. Its sentences are wordings of one request, so they go together."""
    return language in HOME_ASSISTANT_LANGUAGES and _in_fold(language, sentences[0])


def recognizers(language: str, text: str) -> bool:
    """Whether the test with this `Input` is kept out."""
    return language in RECOGNIZERS_LANGUAGES and _in_fold(language, text)


def _in_fold(language: str, text: str) -> bool:
    return language == LANGUAGE or zlib.crc32(text.encode()) % 3 == 0
