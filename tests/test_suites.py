"""The sets that `scripts/accuracy` scores on, and its rules for a right reply. No model is loaded."""

import functools
import json

import jsonschema_rs
import pytest
from click.testing import CliRunner

from benchmarks import accuracy, suites
from benchmarks.suites import assist, clinc150, home_assistant, hwu64, leaderboard, phone, snips
from benchmarks.suites.home_assistant import Device
from benchmarks.suites.scoring import labelled
from benchmarks.suites.slots import Utterance, trusted
from tests.support import SHARED, needs_shared
from training import kept_out

SIZES = {"phone": 120, "five_tools": 120, "languages": 120, "dates": 120, "home_assistant": 100}
REMIND = {"name": "remind", "parameters": {"properties": {"at": {}, "text": {}, "loud": {"default": False}}}}
HOME = [
    Device("Desk Lamp", "light", "Study", ""),
    Device("Ceiling", "light", "Study", ""),
    Device("Heater", "switch", "Study", ""),
    Device("Porch Light", "light", "Porch", ""),
]
ON, READ, TIMER = "intent__HassTurnOn", "homeassistant__GetLiveContext", "intent__HassStartTimer"


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def reminder(*expected, **fields):
    return labelled({"input": "", "tools": [REMIND], "expect": list(expected), **fields})


@functools.cache
def questions(name):
    return suites.SHARED_SETS[name](SHARED)


@pytest.mark.parametrize(
    ("wanted", "given", "right"),
    [
        ({"text": "Call Mum"}, {"text": "call mum"}, True),
        ({"text": "call mum"}, {"text": "call"}, False),
        ({"text": "004417"}, {"text": 4417}, False),
        ({"text": 1}, {"text": True}, False),
        ({"text": "a"}, {}, False),
        ({}, {"text": "a"}, False),
        ({}, {"loud": False}, True),
        ({}, {"loud": True}, False),
        ({"at": "2026-03-15T14:00:00"}, {"at": "2026-03-15T14:00"}, True),
        ({"at": "2026-03-15T14:00:00"}, {"at": "2026-03-15T14:00:30Z"}, True),
        ({"at": "2026-03-15T14:00:00"}, {"at": "2026-03-15T14:01:00"}, False),
        ({"at": "2026-03-15T14:00:00"}, {"at": "2026-03-15T14:00:00+02:00"}, False),
        ({"at": "2026-03-15"}, {"at": "2026-03-15T00:00:00"}, False),
        ({"at": "07:00"}, {"at": "07:00:00"}, True),
        ({"at": "07:00"}, {"at": "07:00 pm"}, False),
        ({"at": "PT5400S"}, {"at": "PT1H30M"}, True),
        ({"at": "PT5400S"}, {"at": "PT1H"}, False),
    ],
)
def test_which_differences_count(wanted, given, right):
    assert reminder(call("remind", **wanted)).is_right([call("remind", **given)]) is right


def test_calls_match_in_any_order_but_one_for_one():
    first, second = call("remind", text="a"), call("remind", text="b")
    replies = ([second, first], [first, first], [first], [first, second, second], [])
    assert [reminder(first, second).is_right(calls) for calls in replies] == [
        True,
        False,
        False,
        False,
        False,
    ]


def test_a_case_can_allow_more():
    question = reminder(call("remind", text="a"), may_add={"text": ["b"], "at": "any"}, or_no_call=True)
    assert question.is_right([call("remind", text="b", at=3)])
    assert question.is_right([])
    assert not question.is_right([call("remind", text="c")])
    assert not question.is_right([call("remind", at=3)])


@pytest.mark.parametrize(
    ("label", "calls", "right"),
    [
        (call(ON, name="Desk Lamp"), [call(ON, name="desk lamp", area="Study", domain=["light"])], True),
        (call(ON, name="Desk Lamp"), [call(ON, name="Desk Lamp", area="Porch")], False),
        (call(ON, name="Desk Lamp"), [call(ON, name="Desk Lamp", device_class=["tv"])], False),
        (call(ON, name="Desk Lamp"), [call(ON, name="Desk Lamp"), call(ON, name="Lamp")], False),
        (call(ON, name="Desk Lamp"), [call("light__HassLightSet", name="Desk Lamp")], False),
        (call(ON, name="Desk Lamp"), [], False),
        (
            call(ON, area="Study", domain="light"),
            [call(ON, name="Desk Lamp"), call(ON, name="Ceiling")],
            True,
        ),
        (call(ON, area="Study", domain="light"), [call(ON, area="Study")], False),
        (call(READ, name="Heater"), [call(READ)], True),
        (call(READ, name="Heater"), [call(READ, domain="light")], False),
        (call(TIMER, hours=1, minutes=15), [call(TIMER, minutes=75, seconds=0)], True),
        (call(TIMER, minutes=5), [call(TIMER, minutes=5, name="tea")], False),
        (call(TIMER, minutes=5), [call(TIMER, minutes=5)] * 2, False),
    ],
)
def test_a_home_assistant_call_is_right_if_it_does_the_same(label, calls, right):
    assert assist.does_the_same(label, HOME, calls) is right


def test_a_request_with_an_unlabelled_value_is_not_trusted():
    whole = [
        Utterance(f"play {name}", "play", (("artist", name),)) for name in ("Abba", "Blur", "Cher", "Dido")
    ]
    skipped = [
        Utterance("play Abba", "play"),
        Utterance("play Blur on Deezer", "play", (("artist", "Blur"),)),
    ]
    assert trusted(whole + skipped) == whole


@pytest.mark.parametrize(
    ("name", "is_open"),
    [
        ("live_simple_4-3-1", True),
        ("live_simple_3-4-3", False),
        ("live_multiple_9", False),
        ("multiple_4", True),
    ],
)
def test_two_thirds_of_the_live_entries_stay_unread(name, is_open):
    assert leaderboard.is_open(json.dumps({"id": name}).encode()) is is_open


def test_a_limit_spreads_over_the_set():
    assert suites.spread(list(range(10)), 5) == [0, 2, 4, 6, 8]
    assert suites.spread([1, 2], 5) == suites.spread([1, 2], None) == [1, 2]


def test_requests_with_the_same_tools_are_asked_together(tmp_path):
    cases = [{"input": str(n), "tools": [{"name": f"tool{n % 2}"}], "expect": []} for n in range(4)]
    (path := tmp_path / "cases.json").write_text(json.dumps(cases))
    assert [question.input for question in accuracy.load(str(path), tmp_path, None)] == ["0", "2", "1", "3"]


@pytest.mark.parametrize("name", suites.SHARED_SETS)
def test_absent_data_is_named(name, tmp_path):
    result = CliRunner().invoke(accuracy.main, [name, "--shared", str(tmp_path / "absent")])
    assert result.exit_code == 1
    assert str(tmp_path / "absent") in result.output
    assert "--shared" in result.output


@needs_shared
@pytest.mark.parametrize("name", SIZES)
def test_a_set_is_full_and_the_same_each_time(name):
    texts = [question.input for question in questions(name)]
    assert len(texts) == len(set(texts)) == SIZES[name]
    assert texts == [question.input for question in suites.SHARED_SETS[name](SHARED)]


@needs_shared
@pytest.mark.parametrize("name", suites.SHARED_SETS)
def test_labels_score_as_right_and_silence_does_not(name):
    assert all(question.is_right(question.expected) for question in questions(name))
    silent = [question for question in questions(name) if question.expected and question.is_right([])]
    assert len(silent) == (2 if name == "hard_cases" else 0)


@needs_shared
@pytest.mark.parametrize("name", ["phone", "five_tools", "dates"])
def test_labels_fit_their_schemas(name):
    for question in questions(name):
        schemas = {tool["name"]: tool["parameters"] for tool in question.tools}
        for label in question.expected:
            assert jsonschema_rs.is_valid(schemas[label["name"]], label["arguments"], validate_formats=False)


@needs_shared
def test_the_phone_sets_cover_their_tools_and_share_no_request():
    for name, size in (("phone", 16), ("five_tools", 5)):
        assert {len(question.tools) for question in questions(name)} == {size}
        assert {label["name"] for q in questions(name) for label in q.expected} == phone.TOOLS.keys()
    assert not {q.input for q in questions("phone")} & {q.input for q in questions("five_tools")}


@needs_shared
def test_only_kept_out_data_is_read():
    assert {each.intent.split("_")[0] for each in hwu64.read(SHARED)} == kept_out.HWU64_SCENARIOS
    assert {each.intent for each in snips.read(SHARED)} == kept_out.SNIPS_INTENTS
    assert {each.intent for each in clinc150.read(SHARED)} == kept_out.CLINC150_INTENTS
    assert not list(home_assistant.read(SHARED, "fr", 1))


def test_one_language_is_kept_out_wholly_and_others_in_part():
    texts = [f"sentence {number}" for number in range(300)]
    assert all(kept_out.recognizers(kept_out.LANGUAGE, text) for text in texts)
    assert 70 < sum(kept_out.home_assistant("de", [text]) for text in texts) < 130


@needs_shared
def test_home_assistants_prompt_lists_the_languages_devices():
    real = (SHARED / "real_tools/home-assistant-assist.system.txt").read_text(encoding="utf-8").splitlines()
    for question in (questions("home_assistant")[0], questions("home_assistant")[-1]):
        lines = question.system.splitlines()
        names = [line.removeprefix("- names: ") for line in lines if line.startswith("- names: ")]
        assert names == sorted(device.name for device in home_assistant.devices(SHARED, question.kind))
        assert (lines[:17], lines[-3:]) == (real[:17], real[-3:])
