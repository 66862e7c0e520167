"""Case files, `--eval`, and the training data."""

import json

import pytest

from needle.cases import read_cases, same
from needle.errors import InputError
from tests.support import LAGOS, LAGOS_CALLS, SHARED, WEATHER, call, example, needs_shared, run
from training import corpus, validate

GOOD = {"query": LAGOS, "tools": example("weather"), "answers": LAGOS_CALLS}


def write(tmp_path, *cases):
    path = tmp_path / "cases.jsonl"
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return path


def test_eval_scores_and_lists_the_misses(tmp_path):
    wrong = {"query": "what is the weather in Paris", "answers": LAGOS_CALLS}
    result = run(
        "--tools", WEATHER, "--eval", write(tmp_path, GOOD, wrong, {"query": "hello", "answers": []})
    )
    table = [line for line in result.stdout.splitlines() if line.startswith("|")]
    assert table[2] == "| 0 | 2 | 1 (50%) | 0 | 0 |"
    assert (result.returncode, result.stdout.splitlines()) == (
        0,
        [
            'miss on line 2: "what is the weather in Paris"',
            f"  expected {json.dumps(LAGOS_CALLS)}",
            f"  got      {json.dumps([call('get_weather', city='Paris')])}",
            "What each --min-confidence would do:",
            *table,
            "all: 2/3 right (66.7%)",
            "needing a call: 1/2 right (50.0%)",
            "needing no call: 1/1 right (100.0%)",
        ],
    )


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_file_as_people_save_it(tmp_path, end):
    as_strings = {"query": "a\u2028b", "tools": json.dumps(GOOD["tools"]), "answers": json.dumps(LAGOS_CALLS)}
    text = f"\ufeff{json.dumps(GOOD)}{end}{end}{json.dumps(as_strings, ensure_ascii=False)}"
    (tmp_path / "cases.jsonl").write_bytes(text.encode())
    cases = read_cases(tmp_path / "cases.jsonl", None)
    assert [(case.line, case.query, case.answers) for case in cases] == [
        (1, LAGOS, LAGOS_CALLS),
        (3, "a\u2028b", LAGOS_CALLS),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"query": None}, '"query"'),
        ({"tools": None}, "no tools"),
        ({"tools": [{}]}, 'needs a "name"'),
        ({"answers": None}, '"answers"'),
        ({"answers": [call("other")]}, "not among the tools"),
        ({"answers": [call("get_weather", city=5)]}, "does not fit"),
        ({"answers": [call("get_weather", city="a", town="b")]}, 'no parameter "town"'),
    ],
)
def test_a_bad_case_is_named_by_its_line(tmp_path, change, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_cases(write(tmp_path, GOOD, GOOD | change), None)


USER = {"role": "user", "content": LAGOS}
FUNCTION = {"name": "get_weather", "arguments": '{"city": "Lagos"}'}
CALLS = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": FUNCTION}]}


def chat(*messages, **fields):
    tools = [{"type": "function", "function": tool} for tool in example("weather")]
    return {"messages": messages, "tools": tools} | fields


@pytest.mark.parametrize(
    "line",
    [
        {"query": LAGOS, "tools": GOOD["tools"], "function_calls": LAGOS_CALLS},
        {"query": LAGOS, "tools": GOOD["tools"], "function_calls": json.dumps(LAGOS_CALLS)},
        chat(USER, CALLS),
        chat(USER, CALLS | {"content": None, "refusal": None}, query=None, answers=None),
        chat(USER | {"content": [{"type": "text", "text": LAGOS}]}, CALLS),
        chat(USER, {"role": "assistant", "tool_calls": LAGOS_CALLS}),
        chat(USER, {"role": "assistant", "function_call": FUNCTION}, tools=None, functions=GOOD["tools"]),
        chat(USER, answers=LAGOS_CALLS),
    ],
)
def test_each_format_gives_the_same_case(tmp_path, line):
    warnings = []
    (case,) = read_cases(write(tmp_path, line), None, warnings.append)
    assert (case.query, case.system, case.answers, warnings) == (LAGOS, None, LAGOS_CALLS, [])


def test_every_system_message_is_kept(tmp_path):
    line = chat({"role": "system", "content": "b"}, {"role": "developer", "content": "c"}, USER, CALLS)
    assert read_cases(write(tmp_path, line | {"system": "a"}), None)[0].system == "a\nb\nc"


def test_a_chat_call_without_arguments(tmp_path):
    answer = {"role": "assistant", "tool_calls": [{"function": {"name": "stop", "arguments": ""}}]}
    (case,) = read_cases(write(tmp_path, chat(USER, answer, tools=[{"name": "stop"}])), None)
    assert case.answers == [call("stop")]


def test_what_is_not_used_is_named_once(tmp_path):
    reasoned, words = GOOD | {"reasoning": "Lagos is a city"}, {"role": "assistant", "content": "I cannot."}
    path = write(
        tmp_path, GOOD, reasoned, reasoned, chat(USER, words), GOOD | {"function_calls": [call("x")]}
    )
    warnings = []
    cases = read_cases(path, None, warnings.append)
    assert [case.answers for case in cases] == [*[LAGOS_CALLS] * 3, [], LAGOS_CALLS]
    assert warnings == [
        f'{path}: line 2 and 1 more: "reasoning" is not used',
        f"{path}: line 4: the assistant's words are not used, only its calls",
        f'{path}: line 5: "function_calls" is not used',
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (chat(USER), "one user message"),
        (chat(USER, CALLS, USER, CALLS), "one user message"),
        (chat(USER, CALLS, {"role": "tool", "content": "{}"}), "one user message"),
        (chat(USER, CALLS, answers=[]), "one user message"),
        (chat("hello"), '"messages" must be a list'),
        (chat({"role": "user"}, CALLS), 'needs a "content"'),
        (chat(USER | {"content": [{"type": "input_audio"}]}, CALLS), "text alone"),
        (chat(USER, {"role": "assistant", "content": json.dumps(LAGOS_CALLS)}), "holds a call"),
        (chat(USER, CALLS | {"tool_calls": [{"function": FUNCTION | {"arguments": "{"}}]}), '"arguments"'),
        (chat(USER, CALLS | {"tool_calls": [5]}), "an answer must be"),
    ],
)
def test_a_bad_chat_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_cases(write(tmp_path, GOOD, line), None)


def test_finetune_overwrites_nothing(tmp_path):
    cases = write(tmp_path, GOOD)
    before = cases.read_bytes()
    result = run("--finetune", cases, "--output", cases)
    assert (result.returncode, cases.read_bytes()) == (2, before)
    assert "never overwritten" in result.stderr


def test_exact_match():
    assert same({"a": [3], "b": None}, {"b": None, "a": [3.0]})
    assert not same([True], [1])


def test_every_training_label_is_valid():
    sets = corpus.read_folder(corpus.ROOT)
    assert len(sets) > 300
    assert [fault for tool_set in sets for fault in validate.label_faults(tool_set)] == []


def test_no_held_out_tool_set_is_trained_on():
    def names(folder):
        return {frozenset(tool["name"] for tool in s.tools) for s in corpus.read_folder(corpus.ROOT / folder)}

    assert (names("data") | names("retrieval")) & names("heldout") == set()


@needs_shared
def test_no_reported_case_is_trained_on():
    sets = corpus.read_folder(corpus.ROOT / "data")
    trained = {step.text.lower().strip(" .?!") for s in sets for steps in s.conversations for step in steps}
    for tool_set in corpus.read_folder(corpus.ROOT / "retrieval"):
        trained |= {text.lower().strip(" .?!") for texts in tool_set.asks.values() for text in texts}
    cases = [
        case
        for name in ("cases", "hard_cases")
        for case in json.loads((SHARED / f"{name}.json").read_bytes())
    ]
    reported = {case["input"].lower().strip(" .?!") for case in cases}
    assert trained & reported == set()
