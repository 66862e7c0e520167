"""Time zones by name or offset. None stands for this machine's."""

import datetime
import re
import time

Zone = datetime.tzinfo | None

# Abbreviations with one meaning in common use, in hours from UTC. CST, IST and BST have several.
ABBREVIATIONS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3}
ABBREVIATIONS |= {"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
ABBREVIATIONS |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "HST": -10}
REGIONS = {"eastern": "New_York", "central": "Chicago", "mountain": "Denver", "pacific": "Los_Angeles"}
AREAS = "Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada"
OFFSET = r"(?:UTC|GMT)? ?([-+−])(\d\d?)(?::?([0-5]\d))?(?![\d:])"
NAME = (
    rf"(?:(?:{AREAS})(?:/[\w+-]+){{1,2}}|(?:{'|'.join(REGIONS)})(?: standard| daylight)? time"
    rf"|{'|'.join(ABBREVIATIONS)}|(?-i:[A-Z]{{1,2}}[SD]T|[ECMP]T))\b"
)
ZONE = rf"{OFFSET}|{NAME}"


def read_zone(text: str) -> Zone:
    """Raises ValueError if it is unknown or has several meanings."""
    if offset := re.fullmatch(OFFSET, text, re.IGNORECASE):
        ahead = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        if ahead <= datetime.timedelta(hours=14):
            return datetime.timezone(ahead if offset[1] == "+" else -ahead)
    if text.upper() in ABBREVIATIONS:
        return datetime.timezone(datetime.timedelta(hours=ABBREVIATIONS[text.upper()]))
    if text in time.tzname:
        return None
    import zoneinfo  # most servers never name a zone

    region = next((r for r in REGIONS if text == f"{r[0].upper()}T" or text.lower().startswith(f"{r} ")), "")
    try:
        return zoneinfo.ZoneInfo(f"America/{REGIONS[region]}" if region else text)
    except (KeyError, OSError, ValueError) as error:
        remedy = "write a name such as Europe/Berlin, or an offset such as +01:00"
        raise ValueError(f"the time zone {text} is unknown or has several meanings; {remedy}") from error


def place(wall: datetime.datetime, zone: Zone) -> datetime.datetime:
    """The moment at which the zone's clocks show `wall`. Raises ValueError if they skip or repeat it."""
    first, second = (
        wall.replace(tzinfo=zone, fold=fold) if zone else wall.replace(fold=fold).astimezone()
        for fold in (0, 1)
    )
    if first.timestamp() != second.timestamp():
        raise ValueError(f"the clocks change at {wall}")
    return first
