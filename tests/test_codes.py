"""Numbers whose meanings a description lists."""

import pytest

from tests.support import faults_of

LISTS = [
    "The kind of room. For example, 1 for a single room, 2 for a twin room, 3 for a family room.",
    "E.g. '1' represents a single room, '2' represents a twin room, and '3' represents a family room.",
    "1 = single; 2 = twin; 3 = family",
    "Such as single: 1, twin: 2, family: 3",
    "For example single (1), twin (2) or family (3).",
]


@pytest.mark.parametrize("description", LISTS)
@pytest.mark.parametrize("kind", [int, str])
def test_a_listed_id_stands_for_what_was_said(description, kind):
    schema = {"type": "integer" if kind is int else "string", "description": description}
    assert not faults_of("room_id", schema, kind(2), "I need a twin room")
    assert not faults_of("room_id", schema, kind(3), "a room for my family")


@pytest.mark.parametrize("description", [each for each in LISTS if "example" in each.lower()])
@pytest.mark.parametrize(("value", "text"), [(3, "I need a twin room"), (2, "I need a room"), (4, "a twin")])
def test_another_id_of_an_example_is_withheld(description, value, text):
    (fault,) = faults_of("room_id", {"type": "integer", "description": description}, value, text)
    assert fault.reason == "ungrounded"
