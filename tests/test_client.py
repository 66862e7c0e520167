"""The Python client, on real servers."""

import dataclasses
import datetime
import enum
from typing import Annotated

import psutil
import pydantic
import pytest

from benchmarks.launch import EXECUTABLE, free_port
from needle.client import Call, Client, ClientError, tool
from needle.client.functions import Function
from tests.support import LAGOS


class Room(enum.Enum):
    KITCHEN = "kitchen"
    HALL = "hall"


def get_weather(city: Annotated[str, "City name"]) -> dict:
    """Get the current weather for a city."""
    return {"city": city, "celsius": 31}


def book_cleaning(room: Room, day: datetime.date, copy: bool = False) -> str:
    """Book a room's
    cleaning.

    Args:
        day: The day of the visit.
    """
    return f"{room.name} on a {day:%A}"


def test_a_tool_from_a_function():
    built = tool(book_cleaning)
    schema = built["parameters"]
    assert (built["name"], built["description"]) == ("book_cleaning", "Book a room's cleaning.")
    assert (list(schema["properties"]), schema["required"]) == (["room", "day", "copy"], ["room", "day"])
    assert (
        schema["properties"]["day"].items()
        >= {"format": "date", "description": "The day of the visit."}.items()
    )
    assert tool(get_weather)["parameters"]["properties"]["city"]["description"] == "City name"
    with pytest.raises(TypeError, match="city needs a type"):
        tool(lambda city: city)


def test_it_starts_a_server_runs_the_loop_and_stops_it():
    before = psutil.Process().children()
    with Client.start([get_weather, book_cleaning], EXECUTABLE, key="k") as client:
        assert client.complete(LAGOS).calls == [Call("get_weather", {"city": "Lagos"})]
        run = client.run(LAGOS)
        assert run.steps == [(Call("get_weather", {"city": "Lagos"}), {"city": "Lagos", "celsius": 31})]
        assert "31" in run.reply.message
        assert client.run("book cleaning for the kitchen on 2027-03-01").steps[0][1] == "KITCHEN on a Monday"
        capped = client.run(LAGOS, max_rounds=0)
        assert (capped.steps, len(capped.reply.calls)) == ([], 1)
        assert client.run("what is the weather", session="s").reply.reason == "missing"
        assert client.run("Accra", session="s").steps[0][0].arguments == {"city": "Accra"}
    assert psutil.Process().children() == before


@dataclasses.dataclass
class Invoice:
    """Record an invoice."""

    vendor: str
    total: float


def test_it_joins_a_server_and_extracts(server):
    client = Client(f"http://127.0.0.1:{server.port}")
    assert client.complete("set a timer for 5 minutes").calls == [Call("set_timer", {"minutes": 5})]
    assert client.extract("Invoice from Acme Corp, $1,200.50 in total", Invoice) == Invoice(
        "Acme Corp", 1200.5
    )


@dataclasses.dataclass
class Contact:
    name: str
    email: str | None
    phone: str = "unknown"


def test_what_the_text_lacks_is_none_or_its_default(server):
    client = Client(f"http://127.0.0.1:{server.port}")
    assert client.extract("Her name is Amara Obi", Contact) == Contact("Amara Obi", None, "unknown")


def test_each_failure_has_its_code(server):
    client = Client(f"http://127.0.0.1:{server.port}")
    attempts = {
        "bad_request": client.complete,
        "no_function": lambda: client.run(LAGOS),
        "withheld": lambda: client.extract("Invoice from Acme Corp", Invoice),
        "unreachable": lambda: Client(f"http://127.0.0.1:{free_port()}").complete(LAGOS),
        "not_started": lambda: Client.start([get_weather, get_weather], EXECUTABLE),
    }
    for code, attempt in attempts.items():
        with pytest.raises(ClientError) as caught:
            attempt()
        assert caught.value.code == code
    assert "duplicate tool name" in str(caught.value)


def test_pydantics_defaults_reach_the_function_and_any_result_is_json():
    def measure(depth: Annotated[int, pydantic.Field(default=2)], times: int = pydantic.Field(3)):
        return [depth, times, float("nan")]

    assert "required" not in tool(measure)["parameters"]
    assert Function(measure).call({}) == [2, 3, None]
