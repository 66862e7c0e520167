"""Values that are only a piece of something that was said: a name, a path or a URL."""

import enum
import re
from collections.abc import Collection, Iterator

from needle.values.lazy import regex

# In letters. A name has SHORTEST_NAME at least, and a word beyond LONGEST_NAME is taken for a compound.
SHORTEST_NAME, LONGEST_NAME, LONGEST_ENDING = 3, 11, 3
MOST_NAMES = 4  # words in a value that names something
LONGEST_PATH, MOST_PLACES = 2000, 50  # they bound the work on a long text

# These read a parameter's name as words, or its description.
PERSON = regex(
    r"\b(?:contact|recipient|addressee|callee|person|people|whom?|attendee|assignee|invitee|guest|surname"
    r"|(?:first|last|given|family|full|user) ?name)s?\b"
)
LOCATION = regex(r"\b(?:(?:file)?paths?|ur[il]s?|links?)\b|^files?$")
LAST_PART = regex(r"name|relative|within|inside|\broot\b|without")
CONTAINER = regex(
    r"\b(?:dir|director(?:y|ies)|folder|parent|root|base|cwd|workspace|project|repo|repository|prefix"
    r"|(?:web)?site|host|domain|origin|server)s?\b"
)
FILE = regex(r"\b(?:file|page|document)\b")

LETTERS = regex(r"[^\W\d_]+")
TOO_SHORT_FOR_A_WORD = regex(r"[A-Za-z][a-z]?")
SCHEME = regex(r"^(?:[a-z][a-z\d+]*://)?(?:www\.)?")
# Scripts without spaces are left out, since their next word follows a path directly.
_IN_PATH = r"a-z\d\u00c0-\u052f_./~%+@=-"
# Read in reverse. A colon belongs to a scheme, a drive or a port.
BEFORE = regex(rf"(?:[{_IN_PATH}]|(?<=//):|:\w(?!\w)|(?<=\d):)*")
AFTER = regex(rf"(?:[{_IN_PATH}]|[?&](?=[\w.-]+=)|:(?=\d+/))*")
IS_URL = regex(r"[a-z][a-z\d+]*://|www\.|(?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?/")
ROOTED = regex(r"(?:~|\.\.?|[a-z]:)?/")
EXTENSION = regex(r"\.[a-z][a-z\d]{0,7}$")
PART = regex(r"[^\W_]+|^[~.]+$")


class Cut(enum.IntEnum):
    """How much speaks against a piece of a path."""

    NONE = 0
    MAY_BE_MEANT = 1  # such as the folder of a file
    WRONG = 2


def is_piece_of_name(written: str, text: str, name: str, rules: str) -> bool:
    """Whether a word of the value is in the `text`, which is not folded, only inside other names.

    An inflection adds a short ending, and a compound adds a word. People's names form no short compounds.
    """
    if len(words := LETTERS.findall(written)) > MOST_NAMES:
        return False
    is_person = bool(PERSON.search(" ".join([name, *rules.split()[:4]])))
    is_name = is_person or name == "to" or name.endswith("name")
    for word in words:
        if len(word) < SHORTEST_NAME or not (word.istitle() or (is_person and word.islower())):
            continue
        places = list(_letters_around(word, text))
        if places and all(_is_other_name(*place, is_person, is_name) for place in places):
            return True
    return False


def _letters_around(word: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Each place of the word, with the letters that are joined to it."""
    for match in re.finditer(re.escape(word), text, re.IGNORECASE):
        front = _cased(text[max(0, match.start() - LONGEST_NAME) : match.start()][::-1])[::-1]
        yield front, match[0], _cased(text[match.end() : match.end() + LONGEST_NAME])


def _cased(text: str) -> str:
    """Its first letters, as far as they are of a script with capitals. Others may have no spaces."""
    return text[: next((at for at, c in enumerate(text) if c.lower() == c.upper()), None)]


def _is_other_name(front: str, found: str, ending: str, is_person: bool, is_name: bool) -> bool:
    whole = front + found + ending
    if len(whole) > LONGEST_NAME or not (whole.istitle() or (is_name and whole.islower())):
        return False  # a capital within it marks where a word begins
    if is_person:
        return bool(front) or len(ending) > LONGEST_ENDING
    return bool(TOO_SHORT_FOR_A_WORD.fullmatch(front))


def cut_of_path(value: str, text: str, name: str, rules: str, others: Collection[str]) -> Cut | None:
    """The best that a place in the folded `text` says of the value. None if it has no place there.

    `others` are the turn's other arguments, which may hold the rest of the path.
    """
    value = value.replace("\\", "/")
    wants_location = bool(LOCATION.search(name) or LOCATION.search(" ".join(rules.split()[:4])))
    piece = SCHEME.sub("", value).rstrip("/")
    if not (wants_location or "/" in value) or not PART.search(piece) or len(piece) > LONGEST_PATH:
        return None
    cuts = set()
    for count, (before, after) in enumerate(_paths_around(piece, text.replace("\\", "/"))):
        if count == MOST_PLACES:
            return Cut.NONE
        whole = before + piece + after
        is_url = bool(IS_URL.match(whole))
        if not (
            is_url or ROOTED.match(whole) or ("/" in whole and (wants_location or EXTENSION.search(whole)))
        ):
            return Cut.NONE  # a date, a unit or a choice, such as "and/or"
        lost, held = _parts(after), _held(whole, others)
        # Between its arguments, a URL has words of its own, such as "issues".
        if lost - held and not (is_url and lost & held):
            cuts.add(Cut.MAY_BE_MEANT if _wants_container(whole, is_url, f"{name} {rules}") else Cut.WRONG)
        elif wants_location and _needs_front(before, is_url, f"{name} {rules}", held):
            cuts.add(Cut.WRONG)
        else:
            return Cut.NONE
    return min(cuts, default=None)


def _parts(path: str) -> set[str]:
    return set(PART.findall(path))


def _held(whole: str, others: Collection[str]) -> set[str]:
    """The parts that other arguments have, unless they are of another path."""
    others = [other.replace("\\", "/").strip("/") for other in others]
    return {part for other in others if "/" not in other or other in whole for part in _parts(other)}


def _paths_around(piece: str, text: str) -> Iterator[tuple[str, str]]:
    """What is joined to each place of the piece, without the sentence's punctuation."""
    for match in re.finditer(re.escape(piece), text):
        before = BEFORE.match(text[max(0, match.start() - LONGEST_PATH) : match.start()][::-1])
        after = AFTER.match(text, match.end(), match.end() + LONGEST_PATH)
        assert before and after
        yield before[0][::-1].rpartition("=")[2].lstrip("@-"), after[0].rstrip("./-=")


def _wants_container(whole: str, is_url: bool, described: str) -> bool:
    """Whether the parameter takes a folder or a site, and the path goes beyond one."""
    container = CONTAINER.search(described)
    if not container or FILE.search(described, 0, container.start()) or "or file" in described:
        return False
    return is_url or "parent" in described or bool(EXTENSION.search(whole))


def _needs_front(before: str, is_url: bool, described: str, held: set[str]) -> bool:
    """Whether the value lacks the start of its path, though the parameter takes a whole one."""
    if LAST_PART.search(described) or (is_url and not re.search(r"\b(?:ur[il]|link)", described)):
        return False
    return bool(_parts(SCHEME.sub("", before)) - held)
