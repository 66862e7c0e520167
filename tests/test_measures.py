import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import call, resolved_call, tool

NUMBER, WHOLE = {"type": "number"}, {"type": "integer"}


def described(text):
    return NUMBER | {"description": text}


@pytest.mark.parametrize(
    ("name", "schema", "request_", "written", "expected"),
    [
        ("distance_km", NUMBER, "log a 5 mile run", 5, 8.04672),
        ("distanceKm", NUMBER, "I ran five miles", 5, 8.04672),
        ("distance_km", NUMBER, "I ran twenty-five miles", 25, 40.2336),
        ("distance_km", NUMBER, "I ran two and a half miles", 2.5, 4.02336),
        ("distance_km", NUMBER, "I ran a mile and a half", 1.5, 2.41402),
        ("distance_km", NUMBER, "I ran 1 1/2 miles", 1.5, 2.41402),
        ("distance_km", NUMBER, "I swam 1,500 metres", 1500, 1.5),
        ("distance_km", NUMBER, "I ran 5 miles", 8, 8.04672),
        ("radius", described("Search radius in meters."), "cafes within 2km", 2, 2000),
        ("radius", described("Search radius (m)"), "cafes within 1,5 km", 1.5, 1500),
        ("radius_m", WHOLE, "cafes within half a mile", 0.5, 805),
        ("radius_m", WHOLE, "cafes within 2 miles", 2000, 3219),
        ("height_cm", NUMBER, "I am 5'10\"", 510, 177.8),
        ("height_cm", NUMBER, "I am 5 foot 10", 5, 177.8),
        ("weight_kg", NUMBER, "she weighs 7 lb 4 oz", 7, 3.28854),
        ("weight_kg", NUMBER, "I weigh 180 pounds and am 6 feet tall", 180, 81.6466),
        ("grams", WHOLE, "add 1.2 kilos of flour", 1.2, 1200),
        ("amount_ml", WHOLE, "I drank 16 oz of water", 16, 473),
        ("amount_ml", WHOLE, "I drank an imperial pint", 1, 568),
        ("limit", described("The limit, in km/h."), "cap it at 55 mph", 55, 88.5139),
        ("limit_mph", NUMBER, "cap it at 100 kilometres per hour", 100, 62.1371),
        ("celsius", NUMBER, "set it to 72°F", 72, 22.2222),
        ("celsius", WHOLE, "set it to 72 degrees Fahrenheit", 72, 22),
        ("celsius", NUMBER, "set the freezer to -4 F", -4, -20),
        ("celsius", NUMBER, "warn me at 32F", 32, 0),
        ("target", described("In degrees Fahrenheit."), "heat it to 180 C", 180, 356),
        ("delta_celsius", NUMBER, "make it 9 F warmer", 9, 5),
        ("amount", described("In °C"), "lower it by 9°F", -9, -5),
        ("offset_cm", NUMBER, "lower the desk 2 inches", -2, -5.08),
        ("distance_km", WHOLE, "I swam 1500 m", 1500, 1.5),
        ("target", described("In Celsius, as requested by the user"), "set it to 68°F", 68, 20),
        ("target", described("The temperature to change to, in Celsius"), "set it to 68°F", 68, 20),
        ("amount", described("How much warmer, in Celsius"), "add 9°F", 9, 5),
        ("dose_mg", NUMBER, "I took 1.250 g", 1250, 1250),
        ("dose_mg", NUMBER, "I took 1.250 g", 1.25, 1250),
        ("dose_mg", NUMBER, "I took 500 mcg", 500, 0.5),
        ("weight", described("In pounds."), "I weigh 80 kg", 80, 176.37),
        ("temp_c", WHOLE, "set it to 10°F below zero", -10, -23),
        ("temp_c", WHOLE, "set it to 10 below zero Fahrenheit", -10, -23),
        ("temp_c", WHOLE, "350 degrees (Fahrenheit)", 350, 177),
        ("temp_c", WHOLE, "auf 70 Grad Fahrenheit", 70, 21),
        ("temperature_k", NUMBER, "at 25°C", 25, 298.15),
        ("distance_km", NUMBER, "2 miles, 400 m uphill", 2, 3.21869),
        ("width_cm", NUMBER, "a box of 12 x 8 x 4 in", 8, 20.32),
        ("width_cm", NUMBER, 'a box of 12x8x4"', 8, 20.32),
        ("grams", WHOLE, "1½ lb of beef", 1500, 680),
        ("weight_kg", NUMBER, "12 st 7 lb", 12, 79.3787),
        ("weight_kg", NUMBER, "12 stone 7", 12.7, 79.3787),
        ("height_cm", NUMBER, "1m80", 1.8, 180),
        ("height_cm", NUMBER, "I am 5 ft 11.", 5, 180.34),
    ],
)
def test_a_measure_gets_the_unit_of_its_parameter(name, schema, request_, written, expected):
    value = resolved_call({name: schema}, {name: written}, request_)[name]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("name", "schema", "request_", "written"),
    [
        ("distance_km", NUMBER, "I ran 5 km", 5),
        ("distance_km", NUMBER, "I ran 5", 5),
        ("celsius", NUMBER, "it is 20°F outside, so set it to 20", 20),
        ("amount", described("The amount in pounds"), "twelve quid for 12 oz of steak", 12),
        ("delay_m", described("Minutes from now"), "remind me in 10 minutes to run 10 km", 10),
        ("distance_km", NUMBER, "I ran 5 in the park", 5),
        ("distance_km", NUMBER, "I ran 8 today, after 5 miles yesterday", 8),
        ("distance_km", NUMBER, "I carried 5 pounds", 5),
        ("distance_km", NUMBER, "I am 5 minutes away", 5),
        ("distance_km", NUMBER, "I am on my way", 1),
        ("distance_km", NUMBER, "half of 10 miles", 20),
        ("distance_km", NUMBER | {"default": 5}, "cafes near the 3 mile marker", 5),
        ("distance_km", NUMBER | {"enum": [5, 10]}, "5 miles", 5),
        ("distance", NUMBER, "I ran 5 miles", 5),
        ("distance", described("In km or miles."), "I ran 5 miles", 5),
        ("distance_km", described("In miles."), "I ran 5 miles", 5),
        ("value", described("The value to convert to kilometres."), "convert 5 miles", 5),
        ("price_per_km", NUMBER, "5 miles", 5),
        ("area", described("In square metres."), "a 12 foot room", 12),
        ("rate", described("In litres per minute."), "5 gallons", 5),
        ("length_m", NUMBER, "accelerate at 5 ft/s", 5),
        ("m", NUMBER, "a line over 5 miles", 5),
        ("price", described("The price in pounds."), "20 pounds for 2 kg", 20),
        ("price", described("The price in pounds."), "2 pounds for 2 kg", 2),
    ],
)
def test_other_numbers_stay(name, schema, request_, written):
    assert resolved_call({name: schema}, {name: written}, request_) == {name: written}


def test_the_ends_of_a_range_share_its_unit():
    schemas = {"min_km": NUMBER, "max_km": NUMBER}
    for request in ("between 10 and 50 miles", "10-50 miles", "from 10 to 50 mi"):
        values = resolved_call(schemas, {"min_km": 10, "max_km": 50}, request)
        assert values == {"min_km": 16.0934, "max_km": 80.4672}


def test_a_number_that_is_said_twice_serves_two_parameters():
    values = resolved_call({"sets": WHOLE, "load_kg": WHOLE}, {"sets": 20, "load_kg": 20}, "20 sets at 20 lb")
    assert values == {"sets": 20, "load_kg": 9}


def test_a_value_that_two_measures_could_give_is_asked_about(server):
    tools = [tool("log_run", "Record a run.", distance_km=NUMBER)]
    reply = server.complete("log the 5 mile loop as a 5 km run", tools=tools)
    assert (reply["reason"], reply["function_calls"]) == ("invalid", [])
    assert "5 mile or 5 km" in reply["message"]


def test_a_list_has_the_unit_of_its_name():
    schemas = {"sides_cm": {"type": "array", "items": NUMBER}}
    assert resolved_call(schemas, {"sides_cm": [4, 6]}, "a 4x6 inch print") == {"sides_cm": [10.16, 15.24]}


@pytest.mark.parametrize(
    ("schemas", "arguments"),
    [
        ({"feet": WHOLE, "inches": WHOLE}, {"feet": 5, "inches": 10}),
        ({"height": described("In cm by default."), "unit": {"type": "string"}}, {"height": 5, "unit": "ft"}),
    ],
)
def test_a_tool_that_takes_the_users_unit_gets_it(schemas, arguments):
    assert resolved_call(schemas, arguments, "I am 5 feet 10 inches") == arguments


def test_a_number_from_a_result_stays():
    request, results = "find a trail of about 5 miles and log it", '[{"length_km": 8.4}]'
    values = resolved_call({"distance_km": NUMBER}, {"distance_km": 8.4}, request, results=results)
    assert values == {"distance_km": 8.4}


WORDS = "1 0 1,200 1,2,3 1.2.3 3/4 a an half and to - x minus by mi m ft oz °F kg ' \" . five hundred km/h"


@given(st.lists(st.sampled_from([*WORDS.split(), " ", " ", " "])), st.integers() | st.floats(-1e300, 1e300))
def test_any_request_gives_a_finite_number_or_the_rival_measures(words, value):
    schemas = dict.fromkeys(["a_km", "b_kg", "c_ml", "d_celsius"], NUMBER)
    values = resolved_call(schemas, dict.fromkeys(schemas, value), "".join(words)).values()
    assert all(isinstance(each, str) or abs(each) < float("inf") for each in values)


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ("log a 5 mile run", call("log_run", distance_km=8.04672)),
        ("log a 5 km run", call("log_run", distance_km=5)),
        ("set the thermostat to 72°F", call("set_thermostat", celsius=22)),
    ],
)
def test_the_server_converts(server, request_, expected):
    tools = [
        tool("log_run", "Record a run.", distance_km=NUMBER),
        tool("set_thermostat", "Set the thermostat.", celsius=WHOLE | {"minimum": 5, "maximum": 30}),
    ]
    assert server.complete(request_, tools=tools)["function_calls"] == [expected]
