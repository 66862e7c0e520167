"""Units of length, weight, volume, speed and temperature, and the one that a parameter asks for."""

import functools
import re
from dataclasses import dataclass

from needle.values.lazy import regex


@dataclass(frozen=True)
class Unit:
    quantity: str
    size: float  # in metres, grams, litres, metres a second or kelvins
    zero: float = 0.0  # its reading where water freezes


_METRES, _LITRES = "met(?:er|re)s?", "lit(?:er|re)s?"
_EACH, _BRITISH = " ?(?:/|per|an?) ?", "(?:imperial|uk) "
_DEGREES = r"(?:(?:°|º|degr[eé]e?s?|deg|grad(?:os|i|en)?) ?\(?)?"
# Of two spellings that begin alike, the longer comes first.
UNITS = {
    rf"(?:km|kilo{_METRES}){_EACH}h(?:r|our)?|kph|kmh": Unit("speed", 1 / 3.6),
    rf"miles?{_EACH}h(?:r|our)?|mph": Unit("speed", 0.44704),
    rf"(?:m|{_METRES}){_EACH}s(?:ec|econd)?|mps": Unit("speed", 1),
    "knots?": Unit("speed", 1852 / 3600),
    "nmi|nautical miles?": Unit("length", 1852),
    rf"kms?|kilo{_METRES}": Unit("length", 1000),
    rf"cm|centi{_METRES}": Unit("length", 0.01),
    rf"mm|milli{_METRES}": Unit("length", 0.001),
    rf"m|{_METRES}": Unit("length", 1),
    "mi|miles?|meilen?|migli[ao]|millas?|mijl": Unit("length", 1609.344),
    "yds?|yards?": Unit("length", 0.9144),
    "ft|foot|feet": Unit("length", 0.3048),
    "inch(?:es)?": Unit("length", 0.0254),
    "kgs?|kilos?|kilograms?": Unit("weight", 1000),
    "mg|milligrams?": Unit("weight", 0.001),
    "mcg|[µμ]g|micrograms?": Unit("weight", 1e-6),
    "troy (?:oz|ounces?)": Unit("weight", 31.1034768),
    "g|grams?": Unit("weight", 1),
    "tonnes?": Unit("weight", 1e6),
    "stones?": Unit("weight", 6350.29318),
    "lbs?|pounds?|libras?": Unit("weight", 453.59237),
    "oz|ounces?": Unit("weight", 28.349523125),
    rf"ml|milli{_LITRES}": Unit("volume", 0.001),
    rf"cl|centi{_LITRES}": Unit("volume", 0.01),
    rf"dl|deci{_LITRES}": Unit("volume", 0.1),
    rf"l|{_LITRES}": Unit("volume", 1),
    rf"{_BRITISH}gallons?": Unit("volume", 4.54609),
    rf"{_BRITISH}pints?": Unit("volume", 0.56826125),
    "(?:us )?gal(?:lons?)?": Unit("volume", 3.785411784),
    "(?:us )?quarts?": Unit("volume", 0.946352946),
    "(?:us )?pints?": Unit("volume", 0.473176473),
    r"(?:fl\.? ?|fluid )(?:oz|ounces?)": Unit("volume", 0.0295735295625),
    rf"{_DEGREES}(?:c|celsius|centigrade)|℃": Unit("temperature", 1),
    rf"{_DEGREES}(?:f|fahrenheit)|℉": Unit("temperature", 5 / 9, 32),
    "k|kelvins?": Unit("temperature", 1, 273.15),
}
# An area or another rate is none of them.
SPELLING = rf"(?>(?:{'|'.join(UNITS)})(?![\w'’]))(?! ?(?:/|\^|squared|cubed))"
IN_NAME = regex(rf"(?:^| )(?<!\bto )(?<!\bper )(?<!\bsq )(?<!square )(?<!cubic )({SPELLING})$")
IN_DESCRIPTION = regex(rf"(?:^|\bin |\bnumber of |\bunits?: ?|[(\[]|, )({SPELLING})(?! per\b)")
WEIGHS = regex(r"weigh|mass|load|heav|lbs?\b")
ANOTHER = regex(rf"(?:\bor|/) ?(?:in )?{SPELLING}")


def read_unit(spelling: str, quantity: str = "") -> Unit:
    """Ounces are fluid where the `quantity` is a volume."""
    if quantity == "volume" and re.fullmatch("oz|ounces?", spelling):
        spelling = "fl oz"
    return next(unit for spellings, unit in UNITS.items() if re.fullmatch(spellings, spelling))


def name_words(name: str) -> str:
    """Digits and symbols stay in their words, so `temperature_2m` does not end in metres."""
    return re.sub("(?<=[a-z])(?=[A-Z])|[_.-]", " ", name).lower()


@functools.lru_cache(256)
def unit_of(name: str, description: str) -> Unit | None:
    """As in `distance_km` or "The distance in kilometres". None unless they agree on one."""
    words, description = name_words(name), description.lower()
    named = IN_NAME.findall(words) if len(words) > 1 else []
    described = [
        each for each in IN_DESCRIPTION.findall(description) if not description.startswith(f"{each} to ")
    ]
    if any(each.startswith("pound") for each in named + described) and not WEIGHS.search(words + description):
        return None  # it may be money
    units = {read_unit(spelling) for spelling in named + described}
    return units.pop() if len(units) == 1 and not ANOTHER.search(description) else None
