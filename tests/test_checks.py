import hypothesis
import pytest
from hypothesis import strategies as st

from needle.checks import negation
from needle.checks.calls import check
from needle.checks.grounding import Evidence
from needle.tools.toolset import compile_tools
from tests.support import call, example, tool

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def reasons(text, schema, value, certainty, name="x"):
    tools = compile_tools([tool("f", **{name: schema})], "tools")
    findings = check(
        [call("f", **{name: value})], tools, Evidence(text, text.startswith("- ")), lambda _: certainty
    )
    return [fault.reason for fault in findings.faults]


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("spent $1,200.00", NUMBER, 1200.0),
        ("kostet 1.200,50 €", NUMBER, 1200.5),
        ("three eggs", NUMBER, 3),
        ("two hundred and forty-five", NUMBER, 245),
        ("about 1.5k", NUMBER, 1500),
        ("pay $1,200", TEXT, "1200.00"),
        ("on March 5 2026", TEXT, "20260305"),
        ("at 5%", NUMBER, 0.05),
        ("minus 4", NUMBER, -4),
        ("on March 3rd", TEXT, "2027-03-03"),
        ("tomorrow", TEXT, "2026-12-26"),
        ("at 7pm", TEXT, "19:00"),
        ("ring (202) 555-0147", TEXT, "+12025550147"),
        ("five five five oh one four seven", TEXT, "5550147"),
        ("ana at example dot com", TEXT, "ana@example.com"),
        ("weather in sao paulo", TEXT, "São Paulo, Brazil"),
    ],
)
def test_a_converted_value_stands_however_unsure_the_model_is(text, schema, value):
    assert reasons(text, schema, value, certainty=0.0) == []


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("call my dentist", TEXT, "555-123-4567"),
        ("call 555-0147", TEXT, "555-0174"),
        ("email my boss", TEXT, "boss@example.com"),
        ("open my bank", TEXT, "https://www.example.com/login"),
        ("call 415 555 0123", TEXT, "212-555-0123"),
        ("mail bob@corp.example", TEXT, "bob@corp.test"),
    ],
)
def test_an_invented_value_is_withheld_however_sure_the_model_is(text, schema, value):
    assert reasons(text, schema, value, certainty=1.0) == ["ungrounded"]


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("zwanzig Minuten", NUMBER, 20),
        ("half an hour", NUMBER, 30),
        ("time in Boston", TEXT | {"description": "Zone, e.g. America/New_York"}, "America/New_York"),
        ("open stack overflow", TEXT, "https://stackoverflow.example"),
        ("list the files", TEXT, "ls -la"),
        ("the lounge", {"enum": ["den", "hall"]}, "den"),
    ],
)
def test_a_value_without_visible_support_needs_the_models_certainty(text, schema, value):
    assert reasons(text, schema, value, certainty=0.99) == []
    assert reasons(text, schema, value, certainty=0.05) == ["ungrounded"]


REPORT = [
    "The ferry left twenty minutes late.",
    "Most of us slept on deck.",
    "Breakfast was cold by then.",
    "A guide met the group at noon.",
    "She walked everyone up to the fort.",
    "It rained all the way back.",
]


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        *[([at for at in range(6) if at != skipped], ["ungrounded"]) for skipped in range(1, 5)],
        (range(6), []),
        ([2, 3], []),
        ([0, 5], []),
    ],
)
def test_a_copy_that_skips_a_sentence_is_withheld_and_an_excerpt_is_not(kept, expected):
    value = " ".join(REPORT[at] for at in kept)
    assert reasons(f"note: {' '.join(REPORT)}", TEXT, value, certainty=1.0) == expected


@pytest.mark.parametrize(
    ("text", "name", "right", "wrong"),
    [
        ("mail joann@corp.com.", "to", "joann@corp.com", "ann@corp.com"),
        ("mail jo.ann@corp.com", "to", "jo.ann@corp.com", "ann@corp.com"),
        ("mail ann@corp.com.au", "to", "ann@corp.com.au", "ann@corp.com"),
        ("mail joann at corp dot com", "to", "joann@corp.com", "ann@corp.com"),
        ("mail mary-ann@corp.com", "to", "mary-ann@corp.com", "ann@corp.com"),
        ("open https://mybank.com", "url", "https://mybank.com/", "https://bank.com"),
        ("pay into 12345678", "account", "12345678", "1234567"),
        ("open ORD-1234", "order_id", "ORD-001234", "INV-1234"),
        ("lösche Aufgabe zwölf", "task_id", 12, 13),
        ("delete tasks 3 through 6", "task_id", 4, 7),
        ("alarm at 7am", "time", "07:00", "19:00"),
        ("alarm at 7am", "time", "7:00 AM", "08:00"),
        ("alarm at 7:30", "time", "07:30", "07:13"),
        ("wake me at 7am\nnein, um neun", "time", "09:00", "11:00"),
        ("freezer minus 18", "degrees", -18, 18),
        (
            "say I will not be at the party tonight",
            "text",
            "I will not be at the party.",
            "I will be at the party",
        ),
        (
            "say meet me at gate 12 after lunch",
            "text",
            "Meet me at gate 12!",
            "meet me at gate 21 after lunch",
        ),
        ("call Christine", "who", "Christine", "Christopher"),
        ("call christine lee", "who", "Christine Lee", "Christopher Lee"),
        ("meteo a Barcellona", "city", "Barcelona", "Barchester"),
        ("wake me at 7", "time", "07:00", "23:45"),
        ("wake me at 7 tomorrow", "time", "tomorrow 19:00", "tomorrow 23:45"),
        ("meet at quarter to 8 pm", "start", "2026-03-15T19:45:00", "2026-03-15T14:45:00"),
        ("a table at 25 to 8 p.m.", "time", "20 minus 25", "20:25"),
        ("10 minutes before 4 tomorrow", "start", "2026-03-15T15:50:00", "2026-03-15T16:10:00"),
        ("um Viertel nach 8 abends", "time", "20:15", "20 minus 15"),
        ("pay 1,200", "amount", 1200, 200),
        ("pay 1,200", "amount", "1200", "200"),
        ("pay 12,345,678.90", "amount", 12345678.9, 678),
        ("set it to -5", "degrees", -5, 5),
        ("set it to minus 5", "degrees", -5, 5),
        ("-5", "degrees", -5, 5),
        ("pay $12.50", "amount", 12.5, 1250),
        ("zahle 12,50 €", "amount", 12.5, 125),
        (
            "note: the gate code changes on Monday",
            "text",
            "The gate code changes on Monday.",
            "the door code changes on Monday",
        ),
        ("open invoice 1234", "number", "INV-001234", "INV-001243"),
        ("open invoice 1234", "invoice_id", "INV-001234", "INV-123"),
        ("close ticket 4711", "ticketId", 4711, 4712),
        ("llama al seis uno dos tres cuatro cinco seis siete ocho", "phone", "612345678", "612345687"),
        ("llama al seiscientos doce, treinta y cuatro, cincuenta y seis", "phone", "6123456", "6123465"),
        ("打五五五〇一四七", "phone", "5550147", "5550174"),
        ('{"id": "a1b2-c3d4"}', "id", "a1b2-c3d4", "a1b2"),
        ("- light.hall_main\nturn on the hall light", "entity_id", "light.hall_main", "light.hall"),
        ("- Desk Lamp\n- Fan\nturn on the bedroom light", "name", "desk lamp", "Bedroom Ceiling"),
    ],
)
def test_a_damaged_copy_is_withheld_however_sure_the_model_is(text, name, right, wrong):
    schema = TEXT if isinstance(right, str) else NUMBER
    assert reasons(text, schema, right, 0.5, name) == []
    assert reasons(text, schema, wrong, 1.0, name) == ["ungrounded"]


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("wait 30 seconds", "timeout", "30000ms"),
        ("pay $12.50", "amount_in_cents", 1250),
        (
            "tell Anna she should bring her laptop to the meeting tomorrow",
            "text",
            "You should bring your laptop to the meeting tomorrow",
        ),
        ("note: remeber to buy milk and eggs", "text", "remember to buy milk and eggs"),
        ("Termin um 14:00 für zwei Stunden", "bis", "16:00"),
        ("dinner at 7pm", "end_time", "21:00"),
        ("a -20% discount", "discount", 20),
        ("get https://arxiv.org/pdf/2301.12345.pdf", "paper_id", "2301.12345"),
        ("time in Tokyo", "timezone_id", "Asia/Tokyo"),
        ("create a file called notes", "name", "notes.txt"),
        ("rooms 101,102", "room", 102),
        ("10 minus 5", "b", 5),
        ("pages 3-5", "last", 5),
        ("buy\n-5 eggs", "count", 5),
        ("from -5 to 5", "high", 5),
        ("dinner at 7pm for 3 hours", "end", "22:00"),
        ("um 15:00 für 4 Stunden", "end", "19:00"),
        ("all day on the 3rd at 10 Main Street", "end", "23:59"),
        ("switch off the desk lamps", "name", "Desk Lamp"),
        ("Küchenlicht aus", "name", "Licht"),
        ("打开客厅的灯", "name", "客厅"),
        ("scene living room", "scene_id", "living_room"),
        ("order #A-17, please", "order_id", "A-17"),
    ],
)
def test_a_fair_reading_is_not_taken_for_damage(text, name, value):
    assert reasons(text, TEXT if isinstance(value, str) else NUMBER, value, 0.5, name) == []


@pytest.mark.parametrize(
    ("text", "name", "description", "right", "wrong"),
    [
        ("call Joanna", "x", "", "Joanna", "Anna"),
        ("call joanna", "name", "", "Joanna", "Anna"),
        ("call Joanna Smith", "to", "", "Joanna Smith", "Anna Smith"),
        ("call Joanna's mobile", "contact", "", "Joanna", "anna"),
        ("ruf Johanna an", "who", "", "Johanna", "Anna"),
        ("text Christopher", "to", "The person to text", "Christopher", "Chris"),
        ("text Rosemary", "firstName", "", "Rosemary", "Mary"),
        ("weather in Arkansas", "place", "", "Arkansas", "Kansas"),
        ("weather in Romania", "place", "", "Romania", "Oman"),
        ("позвони Марианне", "contact", "", "Марианна", "Анне"),
        ("给Joanna打电话", "name", "", "Joanna", "Anna"),
        ("delete /var/log/app/error.log", "x", "", "/var/log/app/error.log", "/var/log/app"),
        ("delete /var/log/app/error.log.", "path", "", "/var/log/app/error.log", "/var/log/app/"),
        ("delete /var/log/app/error.log", "path", "", "/var/log/app/error.log", "/var/log/app/error"),
        ("delete /var/log/app/error.log", "path", "", "/var/log/app/error.log", "/app/error.log"),
        ("delete /var/log/app/error.log", "path", "", "/var/log/app/error.log", "error.log"),
        ("delete /var/log/a.log", "path", "A file or directory", "/var/log/a.log", "/var/log"),
        ("delete /var/log/a.log", "path", "A directory or file", "/var/log/a.log", "/var/log"),
        ("empty /var/log/app", "folder", "", "/var/log/app/", "/var/log"),
        ("open ~/notes/a.md", "path", "", "~/notes/a.md", "/notes/a.md"),
        ("open src/main.py", "path", "", "src/main.py", "src"),
        ("open C:\\Users\\bo\\a.txt", "x", "", "C:\\Users\\bo\\a.txt", "C:\\Users\\bo"),
        ("open /home/bo/My Files/a.txt", "x", "", "/home/bo/My Files/a.txt", "/home/bo/My Files"),
        ("打开/var/log/app里的文件", "path", "", "/var/log/app", "/var/log"),
        ("get https://a.example/docs/intro", "x", "", "https://a.example/docs/intro", "https://a.example"),
        ("get (a.example/docs/intro)", "x", "", "https://a.example/docs/intro", "https://a.example/docs"),
        ("get https://a.example/watch?v=7", "url", "", "a.example/watch?v=7", "https://a.example/watch"),
        ("get http://localhost:80/a/b", "url", "", "http://localhost:80/a/b", "http://localhost"),
        ("get https://a.example/docs/intro", "url", "", "https://a.example/docs/intro", "docs/intro"),
    ],
)
def test_a_piece_of_a_name_or_path_is_withheld(text, name, description, right, wrong):
    schema = TEXT | {"description": description}
    assert reasons(text, schema, right, 0.5, name) == []
    assert reasons(text, schema, wrong, 1.0, name) == ["ungrounded"]


@pytest.mark.parametrize(
    ("text", "name", "description", "value"),
    [
        ("call Joanna and Anna", "contact", "", "Anna"),
        ("ruf Annas Handy an", "contact", "", "Anna"),
        ("soita Annalle", "contact", "", "Anna"),
        ("napisz Adamowi", "contact", "", "Adam"),
        ("invite the Smiths", "guests", "", "Smith"),
        ("schick die Müllerrechnung", "contact", "", "Müller"),
        ("call AuntAnna", "contact", "", "Anna"),
        ("给王小明打电话", "contact", "", "小明"),
        ("给Anna打电话", "contact", "", "Anna"),
        ("Badlicht aus", "name", "", "Licht"),
        ("Öllampe aus", "name", "", "Lampe"),
        ("spiel ein Bachkonzert", "artist", "", "Bach"),
        ("find my iPhone", "name", "", "Phone"),
        ("a table for tonight", "slot", "", "Night"),
        ("is it in /var/log/app?", "path", "", "/var/log/app"),
        ("list /var/log/app/", "path", "", "/var/log/app"),
        ("list /var/log, not /var/log/app", "path", "", "/var/log"),
        ("open ./src/a.py:12", "path", "", "src/a.py"),
        ("run it with --config=/etc/a.toml", "path", "", "/etc/a.toml"),
        ("open file:///etc/hosts", "path", "", "/etc/hosts"),
        ("copy web1:/etc/hosts", "path", "", "/etc/hosts"),
        ("zip /tmp/a,/tmp/b", "path", "", "/tmp/b"),
        ("find /var/log/a.log", "file", "The file's name", "a.log"),
        ("open /srv/app/src/a.py", "path", "Relative to the project", "src/a.py"),
        ("get https://www.a.example/docs#top", "url", "", "https://a.example/docs"),
        ("get https://a.example/v1/users", "path", "", "/v1/users"),
        ("look up https://a.example/docs", "host", "", "a.example"),
        ("on 03/04/2026", "day", "", "03/04"),
    ],
)
def test_a_fair_part_of_a_word_or_path_stands(text, name, description, value):
    assert reasons(text, TEXT | {"description": description}, value, 0.5, name) == []


@pytest.mark.parametrize(
    ("text", "arguments", "faulty"),
    [
        ("open /var/log/app/error.log", {"folder": "/var/log/app", "file": "error.log"}, []),
        ("open /var/log/app/error.log", {"path": "/var/log", "name": "error.log"}, ["f.path"]),
        ("find /var/log/*.gz", {"path": "/var/log", "pattern": "*.gz"}, []),
        ("star https://git.example/bo/maps", {"owner": "bo", "repo": "maps"}, []),
        ("merge https://git.example/bo/maps/pull/3", {"url": "https://git.example/bo/maps", "n": 3}, []),
        ("get https://a.example/v1/users", {"url": "https://a.example", "path": "/v1/users"}, []),
        ("get https://a.example/s?q=cats", {"url": "https://a.example/s", "query": {"q": "cats"}}, []),
        ("move /a/b/c.txt up", {"source": "/a/b/c.txt", "to": "/a/"}, []),
        ("copy /a/b/c.txt to /d/b/c.txt", {"source": "/a/b", "to": "/d/b/c.txt"}, ["f.source"]),
    ],
)
def test_a_path_may_be_split_over_arguments(text, arguments, faulty):
    tools = compile_tools([tool("f", **{name: {} for name in arguments})], "tools")
    findings = check([call("f", **arguments)], tools, Evidence(text), lambda _: 0.5)
    assert [fault.name for fault in findings.faults] == faulty


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("what is next to /var/log/app/error.log", "directory", "/var/log/app"),
        (
            "clone the project of https://git.example/bo/maps/pull/3",
            "repo_url",
            "https://git.example/bo/maps",
        ),
        ("send 50", "amount", -50),
        ("- Bo\nsend 5 to Mary-Ann on 2026-03-15", "amount", -5),
        ("I lost 50", "profit", -50),
    ],
)
def test_a_change_that_may_be_meant_needs_the_models_certainty(text, name, value):
    assert reasons(text, {}, value, 0.8, name) == []
    assert reasons(text, {}, value, 0.7, name) == ["ungrounded"]


@pytest.mark.parametrize("text", ["bedroom - set it to 21", "make it 21 – thanks", "bedroom - 21"])
@pytest.mark.parametrize("schema", [NUMBER, NUMBER | {"minimum": -30}])
def test_a_dash_between_words_is_no_sign(text, schema):
    assert (reasons(text, schema, -21, 1.0), reasons(text, schema, 21, 1.0)) == (["ungrounded"], [])


def test_a_text_of_one_endless_path_is_judged_at_once():
    assert reasons("/a" * 50_000, TEXT, "/a/a", 1.0, "path") == []


def test_a_folder_may_come_from_an_earlier_path():
    tools = compile_tools([tool("f", path=TEXT)], "tools")
    evidence = Evidence("open /var/log/a.log\nlist its folder", latest="list its folder")
    assert not check([call("f", path="/var/log")], tools, evidence, lambda _: 0.8).faults
    assert check([call("f", path="/var/log")], tools, evidence, lambda _: 0.7).faults


@pytest.mark.parametrize(
    ("text", "name", "schema"),
    [
        ("minus 5", "x", NUMBER),
        ("5 below zero", "x", NUMBER),
        ("solve 2x - 5 = 0", "x", NUMBER),
        ("freezer - set it to -5", "x", NUMBER),
        ("freezer - minus 5", "x", NUMBER),
        ("too loud - down by 5", "step", NUMBER),
        ("turn it down by 5", "step", NUMBER),
        ("5 leiser", "volume_change", NUMBER),
        ("5 degrees south", "latitude", NUMBER),
        ("in 5 BC", "year", NUMBER | {"description": "Negative for BC"}),
        ("cinco grados bajo cero, 5", "x", NUMBER | {"minimum": -20}),
    ],
)
def test_a_sign_stands_if_the_text_or_the_schema_speaks_of_one(text, name, schema):
    assert reasons(text, schema, -5, 0.0, name) == []


@pytest.mark.parametrize(
    ("text", "name", "description", "value", "is_withheld"),
    [
        ("cancel the dentist booking", "booking_id", "", "dentist", True),
        ("ring my aunt", "phone_number", "", "my aunt", True),
        ("text Bo", "to", "A phone number", "Bo", True),
        ("open the garden board", "boardId", "Such as b-17", "garden", True),
        ("open the garden board", "boardId", "Such as 'inbox'", "garden", False),
        ("open the garden board", "boardId", "Its id or name", "garden", False),
        ("open the board with id garden", "boardId", "", "garden", False),
        ("open the board 'garden'", "boardId", "", "garden", False),
        ("open the OPS board", "boardId", "", "OPS", False),
        ("take seat twelve", "seat_number", "", "twelve", False),
    ],
)
def test_a_name_is_not_an_id(text, name, description, value, is_withheld):
    tools = compile_tools([tool("f", **{name: TEXT | {"description": description}})], "tools")

    def faults(facts):
        evidence = Evidence(f"{facts}\n{text}", requests=[text])
        return check([call("f", **{name: value})], tools, evidence, lambda _: 1.0).faults

    problem = f'"{value}" is a name, and not an id or a number.'
    assert [fault.problem for fault in faults("")] == [problem] * is_withheld
    assert not faults(f"Known: {value}")


@pytest.mark.parametrize(
    ("text", "added", "is_dropped"),
    [
        ("mail Bo", {"cc": ["someone@example.com"]}, True),
        ("mail Bo", {"folder_id": "f_123"}, True),
        ("mail Bo and cc my boss", {"cc": ["someone@example.com"]}, False),
        ("mail Bo, copy to joann@corp.com", {"cc": ["ann@corp.com"]}, False),
        ("mail Bo in the tax folder", {"folder_id": "f_123"}, False),
    ],
)
def test_an_optional_is_dropped_only_if_nobody_asked_for_it(text, added, is_dropped):
    properties = {"to": TEXT, "cc": {"type": "array", "items": TEXT}, "folder_id": TEXT}
    tools = compile_tools([{"name": "f", "parameters": {"properties": properties}}], "tools")
    findings = check([call("f", to="Bo", **added)], tools, Evidence(text), lambda _: 1.0)
    assert (findings.calls == [call("f", to="Bo")], not findings.faults) == (is_dropped, is_dropped)


@pytest.mark.parametrize(
    ("hints", "arguments"),
    [({}, {"user_id": 42}), ({"destructiveHint": True}, {"user_id": 42, "state": "done"})],
)
def test_a_call_never_loses_its_target(hints, arguments):
    declared = {
        "name": "f",
        "parameters": {"properties": {"user_id": NUMBER, "state": TEXT}},
        "annotations": hints,
    }
    evidence = Evidence("delete Dana's done tasks")
    (fault,) = check([call("f", **arguments)], compile_tools([declared], "t"), evidence, lambda _: 0.1).faults
    assert fault.name == "f.user_id"


@hypothesis.given(
    st.lists(
        st.sampled_from([*"-., :@e²٣½", "1", "200", "at 7", "dos", "mil", "zwei", "İ"]) | st.text(max_size=3)
    ).map("".join),
    st.text("0123456789-.:@ aZ²٣", max_size=12)
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False),
    st.sampled_from(["x", "id", "name"]),
)
def test_any_text_and_value_can_be_judged(text, value, name):
    assert reasons(text, {}, value, 0.5, name) in ([], ["ungrounded"])


@pytest.mark.parametrize("value", ["San Francisco", ["San Francisco"]])
def test_an_example_from_the_description_is_not_a_source(value):
    schema = {"type": ["string", "array"], "items": TEXT, "description": "City, e.g. San Francisco"}
    assert reasons("what's the weather", schema, value, certainty=0.95) == ["ungrounded"]
    assert reasons("weather in SF", schema, value, certainty=0.5) == []


def test_an_id_may_come_from_the_list_in_its_description():
    schema = NUMBER | {"description": "1 is Bangkok, and 2 is Phuket"}
    assert reasons("Phuket, rated 4.2", schema, 2, 0.5, "province_id") == []
    assert reasons("Phuket, rated 4.2", schema, 3, 1.0, "province_id") == ["ungrounded"]


def test_a_fault_under_a_union_is_explained_by_its_own_branch():
    tools = compile_tools(
        [tool("f", x={"anyOf": [{"type": "integer", "maximum": 30}, {"type": "null"}]})], "tools"
    )
    (fault,) = check([call("f", x=150)], tools, Evidence("150"), lambda _: 1.0).faults
    assert "greater than the maximum of 30" in fault.question()["text"]


@pytest.mark.parametrize(("value", "reason"), [(150, "invalid"), (21.5, "invalid"), (..., "missing")])
def test_a_value_outside_the_schema_is_withheld(value, reason):
    assert reasons("150 or 21.5", {"type": "integer", "maximum": 100}, value, certainty=1.0) == [reason]


def test_an_optional_marked_as_missing_is_left_out_unless_it_is_an_enum():
    tools = compile_tools(
        [{"name": "f", "parameters": {"properties": {"a": TEXT, "b": {"enum": [1, 2]}}}}], "tools"
    )
    findings = check([call("f", a=..., b=...)], tools, Evidence(""), lambda _: 1.0)
    assert ([fault.name for fault in findings.faults], findings.calls) == (["f.b"], [call("f")])


def test_a_nested_fault_is_named_and_left_for_the_next_turn():
    order = call(
        "place_order", items=[{"product": "tea", "quantity": 2.0}], address={"street": ..., "city": "Leeds"}
    )
    findings = check(
        [order], compile_tools(example("orders"), "tools"), Evidence("2 tea to Leeds"), lambda _: 1.0
    )
    assert [(fault.name, fault.reason) for fault in findings.faults] == [
        ("place_order.address.street", "missing")
    ]
    arguments = findings.calls_to_complete()[0]["arguments"]
    assert repr(arguments) == "{'items': [{'product': 'tea', 'quantity': 2}], 'address': {'city': 'Leeds'}}"


PROHIBITIONS = [
    ("don't play any music", True),
    ("Please do not play that.", True),
    ("don't forget to play music", False),
    ("don't stop the music", False),
    ("don't like this music", False),
    ("don't play jazz and play rock", False),
    ("don't play jazz, play rock", False),
    ("I don't mind, play music", False),
    ("Never Play Alone", False),
]


@pytest.mark.parametrize(("text", "forbidden"), PROHIBITIONS)
def test_only_a_plain_prohibition_is_negation(text, forbidden):
    player = compile_tools([tool("play", "Play music.", title=TEXT)], "tools").tools["play"]
    assert negation.forbids(text, call("play", title="Never Play Alone"), player) is forbidden


@pytest.mark.parametrize(("text", "forbidden"), PROHIBITIONS)
def test_the_model_knows_a_prohibition(request, server, text, forbidden):
    if text == "don't stop the music":
        request.applymarker(pytest.mark.xfail(reason="the model takes it as forbidding the one tool"))
    reply = server.complete(text, tools=[tool("play", "Play music.", title=TEXT)])
    assert (reply["reason"] == "negated") is forbidden


def test_a_prohibition_can_be_what_a_tool_does(server):
    cookies = tool("set_cookies", "Set the cookie policy.", policy={"enum": ["allow", "block"]})
    reply = server.complete("don't allow cookies", tools=[cookies])
    assert reply["function_calls"] == [call("set_cookies", policy="block")]


@pytest.mark.parametrize(
    ("text", "written", "resolved", "faults"),
    [
        ("wake me at 25 to 11", (11, 25), (11, 25), ["wake.minute"]),
        ("wake me at 25 to 11", (11, -25), (10, 35), []),
        ("wake me at 25 past 11", (11, 25), (11, 25), []),
        ("um Viertel nach 8 abends", (20, -15), (19, 45), ["wake.minute"]),
    ],
)
def test_a_separate_minute_on_the_wrong_side_of_its_hour_is_withheld(text, written, resolved, faults):
    tools = compile_tools([tool("wake", hour=NUMBER, minute=NUMBER)], "tools")
    before, after = ([call("wake", hour=hour, minute=minute)] for hour, minute in (written, resolved))
    findings = check(after, tools, Evidence(text), lambda _: 1.0, written=before)
    assert [fault.name for fault in findings.faults] == faults
