"""The playground, in a real Chromium."""

import contextlib
import json
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.launch import Server, free_port
from tests.support import ASSISTANT, LAGOS, LAGOS_CALLS, WEATHER, call, example, needs, run, tool

pytestmark = needs("chromium")
MARKUP = "<img src=x onerror=document.title='run'>"
TEXT = {"type": "string"}
WAVE = [tool("wave", "Wave at someone.", person=TEXT)]
LIGHTS_OFF = [call("set_lights", room="kitchen", state="off")]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def visit(browser, server, **options):
    """A page that must raise nothing, break no policy and load nothing from elsewhere."""
    address, complaints = f"http://127.0.0.1:{server.port}/", []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line.text))
        page.on("request", lambda request: request.url.startswith(address) or complaints.append(request.url))
        page.goto(address)
        expect(page.locator("#problems")).not_to_be_empty()
        yield page
    assert complaints == []


@pytest.fixture
def page(browser, server):
    with visit(browser, server) as page:
        expect(page.locator("#problems")).to_contain_text("server's tools")
        yield page


def editor(page):
    return page.get_by_label("Tools", exact=True)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def enter(page, text):
    page.get_by_label("Request", exact=True).fill(text)
    page.keyboard.press("Enter")


@contextlib.contextmanager
def next_turn(page):
    turn = page.locator(".turn").nth(page.locator(".turn").count())
    yield turn
    expect(turn.locator(".outcome")).to_be_visible()


def send(page, text):
    with next_turn(page) as turn:
        enter(page, text)
    return turn


def give(page, *results):
    last = page.locator(".turn").last
    with next_turn(page) as turn:
        last.get_by_role("button", name="Give the result").click()
        for field, result in zip(last.get_by_label("returned").all(), results, strict=True):
            field.fill(result)
        page.keyboard.press("Enter")
    return turn


def run_copied(turn, **env):
    """The replies to the commands on the clipboard, none of which may be refused."""
    expect(turn.locator(".copied")).to_contain_text("Copied")
    script = turn.page.evaluate("navigator.clipboard.readText()")
    output = subprocess.check_output(["sh", "-e"], input=script, text=True, env=os.environ | env)
    replies = [json.loads(line) for line in output.splitlines()]
    assert [reply for reply in replies if reply.get("error")] == []
    return replies


def download(page, name, folder):
    with page.expect_download() as started:
        press(page, f"Download {name}")
    assert started.value.suggested_filename == name
    started.value.save_as(folder / name)
    return folder / name


def after_caret(page):
    """The text from the caret on. Nothing may be selected, or a key would overwrite it."""
    start, end = editor(page).evaluate("area => [area.selectionStart, area.selectionEnd]")
    assert start == end
    return editor(page).evaluate("area => area.value.slice(area.selectionStart)")


def test_the_first_screen_says_what_it_is_for_and_what_the_tools_do(page):
    expect(page.locator("#intro")).to_be_in_viewport()
    lights = page.locator("#abilities li").nth(1)
    expect(lights).to_contain_text("set_lights(room: kitchen | bedroom | living_room, state: on | off)")
    expect(lights).to_contain_text("Turn the lights in a room on or off.")
    assert json.loads(editor(page).input_value()) == example("assistant")
    expect(page.locator("#problems")).to_contain_text(re.compile(r"about \d+ tokens, \d+ MiB and \d+ s"))
    editor(page).fill(json.dumps({"tools": [{"name": "wave", "input_schema": {"properties": {"at": TEXT}}}]}))
    expect(page.locator("#abilities li")).to_have_text(["wave(at?: string)"])


def test_a_call_and_its_curl_by_keyboard(page):
    page.keyboard.type("what's the weather in Lagos")  # the request has the focus from the start
    page.keyboard.press("Enter")
    expect(page.locator(".calls")).to_have_text('get_weather({"city": "Lagos"})')
    expect(page.locator(".confidence")).to_contain_text("% likely that this is exactly right")
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".facts dt:visible")).to_have_text(["Confidence", "Reasoning", "Time", "Tokens"])
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    assert [reply["function_calls"] for reply in run_copied(page.locator(".turn"))] == [LAGOS_CALLS]


def test_a_withheld_call_shows_its_reason(page):
    turn = send(page, "set a timer for 500 minutes")
    expect(turn.locator(".outcome")).to_have_text("Withheld: a value breaks the schema")
    expect(turn.locator(".calls")).to_contain_text('"minutes": 500')
    expect(turn.locator(".message")).to_contain_text("180")


def test_an_answer_completes_a_call_with_two_arguments(page):
    expect(send(page, "turn off the lights").locator(".outcome")).to_have_text("Withheld: a value is missing")
    turn = send(page, "kitchen")
    expect(turn.locator(".calls")).to_have_text('set_lights({"room": "kitchen", "state": "off"})')
    expect(page.locator(".said")).to_have_text(["turn off the lights", "kitchen"])
    press(turn, "Copy as curl")
    assert [run_copied(turn)[-1]["function_calls"] for _ in range(2)] == [LIGHTS_OFF] * 2

    press(page, "Start again")
    expect(page.locator(".turn")).to_have_count(0)
    turn = send(page, "turn on the lights")
    expect(turn.locator(".json")).to_contain_text('"new": true')
    press(turn, "bedroom")
    expect(page.locator(".calls").nth(1)).to_have_text('set_lights({"room": "bedroom", "state": "on"})')


def test_results_get_an_answer(page):
    turn = send(page, LAGOS)
    press(turn, "Give the result")
    turn.get_by_label("What get_weather returned").fill('{"celsius": 31,')
    page.keyboard.press("Enter")
    assert "not JSON" in turn.get_by_label("returned").evaluate("field => field.validationMessage")
    press(turn, "Give the result")
    turn = give(page, '{"celsius": 31, "sky": "it\'s clear"}')
    expect(turn.locator(".message")).to_contain_text("31")
    expect(turn.get_by_role("button", name="Correct and save")).to_have_count(0)
    press(turn, "Copy as curl")
    assert "31" in run_copied(turn)[-1]["message"]


@pytest.mark.parametrize(
    ("text", "typed", "sent"),
    [
        (LAGOS, ["null"], "[null]"),
        ("kitchen lights off, and a timer for 12 minutes", ["done", "12"], '["done", 12]'),
    ],
)
def test_each_call_has_its_result(page, text, typed, sent):
    send(page, text)
    turn = give(page, *typed)
    expect(turn.locator(".said")).to_have_text(f"Result {sent}")
    expect(turn.locator(".json")).to_contain_text('"success": true')


def test_refused_results_can_be_given_again(page):
    turn = send(page, LAGOS)
    expect(give(page, "word " * 9000).locator(".outcome")).to_have_text("The server refused this")
    turn.get_by_label("returned").fill('{"celsius": 31}')
    with next_turn(page) as turn:
        page.keyboard.press("Enter")
    press(turn, "Copy as curl")
    assert [reply.get("type") for reply in run_copied(turn)] == [None, "call", "respond"]


def test_a_replay_uses_the_tools_as_they_are_now(page):
    send(page, LAGOS)
    give(page, "sunny")
    editor(page).fill(editor(page).input_value().replace("get_weather", "weather_now"))
    press(page, "Replay")
    expect(page.locator(".calls")).to_have_text('weather_now({"city": "Lagos"})')
    expect(page.locator(".said")).to_have_text([LAGOS])  # the result was another tool's


def test_errors_in_the_tools_show_in_place(page):
    broken = '[\n  {"name": "wave",}\n]'
    editor(page).fill(broken)
    enter(page, "wave")
    expect(page.locator("#problems")).to_contain_text("line 2, column 18: trailing comma")
    expect(page.locator("#hint")).to_contain_text("the tools have an error")
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("the tools have an error")
    expect(editor(page)).to_have_value(broken)
    expect(page.locator("#input")).to_have_value("wave")
    expect(page.get_by_role("button", name="Copy as curl")).to_have_count(0)
    press(page, "Go to the error")
    expect(editor(page)).to_be_focused()
    assert after_caret(page) == ",}\n]"
    editor(page).fill(json.dumps([tool("wave", "Wave at someone.", person={"type": "text"})]))
    expect(page.locator("#problems")).to_contain_text("person")
    editor(page).fill(json.dumps(WAVE))
    turn = send(page, "wave at Kofi")
    expect(turn.locator(".calls")).to_have_text('wave({"person": "Kofi"})')
    editor(page).fill(broken)
    press(turn, "Copy as curl")  # with the tools that the turn had
    assert run_copied(turn)[0]["function_calls"] == [call("wave", person="Kofi")]


def test_a_schema_error_far_down_and_to_the_right_comes_into_view(page):
    faulty = tool("wave", "Wave 👋 at someone. " * 30, person={"type": "text"})
    editor(page).fill("[" + "\n" * 200 + json.dumps(faulty, ensure_ascii=False) + "\n" * 200 + "]")
    page.keyboard.press("Control+Home")
    expect(page.locator("#problems")).to_contain_text("line 201, column ")
    expect(page.locator("mark")).not_to_be_in_viewport()
    press(page, "Go to the error")
    expect(page.locator("mark")).to_be_in_viewport(ratio=1)
    assert after_caret(page).startswith('"type": "text"')
    scrolled = "part => [part.scrollLeft, part.scrollTop]"
    assert editor(page).evaluate(scrolled) == page.locator("#backdrop").evaluate(scrolled)


def test_edits_outlast_a_reload_and_a_restore(page, tmp_path):
    served, first, second = editor(page).input_value(), json.dumps(WAVE), '[{"name": "unfinished'
    for text in (first, second):
        editor(page).fill(text)
        page.reload()
        expect(editor(page)).to_have_value(text)
        press(page, "Restore the server's")
        expect(editor(page)).to_have_value(served)
    page.reload()
    press(page, "Bring back my edits")
    expect(editor(page)).to_have_value(second)
    press(page, "Swap for earlier edits")
    assert download(page, "tools.json", tmp_path).read_text() == f"{first}\n"
    press(page, "Swap for earlier edits")
    expect(editor(page)).to_have_value(second)


def test_edits_that_cannot_be_kept_are_announced_and_still_work(page):
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    editor(page).fill(json.dumps(WAVE))
    expect(page.locator("#unkept")).to_be_visible()
    expect(send(page, "wave at Kofi").locator(".calls")).to_contain_text("Kofi")


def test_saved_cases_are_scored_by_eval(page, tmp_path):
    query, answers = page.get_by_label("What the user says"), page.get_by_label("The right calls")

    def save():
        press(page, "Save")
        expect(page.get_by_role("dialog")).to_be_hidden()

    press(send(page, "turn off the lights"), "Correct and save")
    expect(answers).to_have_value("[]")
    save()
    press(send(page, "kitchen"), "Correct and save")
    expect(query).to_be_empty()  # "kitchen" alone does not ask for this call
    press(page, "Save")
    expect(page.locator("#cases li")).to_have_count(1)
    query.fill("turn off the kitchen lights")
    save()
    press(send(page, LAGOS), "Correct and save")
    press(page, f"“{LAGOS}” needs no earlier turn")
    save()

    press(page, "Start again")
    editor(page).fill(json.dumps(WAVE, indent=2))
    turn = send(page, "wave at Kofi")
    press(turn, "Correct and save")
    save()
    press(turn, "Saved; correct it again")
    answers.fill("[]")
    page.get_by_label("Add a call").select_option("wave")
    press(page, "Save")
    expect(page.locator("#case-problem")).to_contain_text('Not saved: the answer does not fit "wave"')
    answers.fill(answers.input_value().replace("null", '"Mr Kofi"'))
    save()

    page.reload()
    path = download(page, "cases.jsonl", tmp_path)
    assert [json.loads(line) for line in path.read_text().splitlines()] == [
        {"query": "turn off the lights", "answers": []},
        {"query": "turn off the kitchen lights", "answers": LIGHTS_OFF},
        {"query": LAGOS, "answers": LAGOS_CALLS},
        {"query": "wave at Kofi", "answers": [call("wave", person="Mr Kofi")], "tools": WAVE},
    ]
    scored = run("--tools", ASSISTANT, "--eval", path)
    assert (scored.returncode, scored.stdout.count("miss on line 4")) == (0, 1)
    assert "all: 3/4 right" in scored.stdout


def test_curl_leaves_out_refused_turns_and_carries_long_tools(page):
    enter(page, "  ")
    expect(page.locator(".turn")).to_have_count(0)
    refused = send(page, "word " * 9000)
    expect(refused.locator(".outcome")).to_have_text("The server refused this")
    expect(refused.get_by_role("button", name="Copy as curl")).to_have_count(0)
    editor(page).fill(json.dumps([WAVE[0] | {"_meta": "it's $HOME `id` \\ !" * 8000}]))
    turn = send(page, "wave at Kofi")
    press(turn, "Copy as curl")
    assert [reply["function_calls"] for reply in run_copied(turn)] == [[call("wave", person="Kofi")]]


def test_markup_stays_text(page):
    turn = send(page, f"save this note: {MARKUP}")
    expect(turn.locator(".calls")).to_contain_text("<img src=x")
    press(turn, "Correct and save")
    press(page, "Save")
    expect(page.locator("#cases")).to_contain_text(MARKUP)
    editor(page).fill(json.dumps([{"name": MARKUP, "description": MARKUP}]))
    expect(page.locator("#abilities")).to_contain_text(MARKUP)
    editor(page).fill(json.dumps([{"name": MARKUP}] * 2))
    expect(page.locator("#problems")).to_contain_text(MARKUP)
    press(turn, "Copy as curl")
    expect(turn.locator(".curl")).to_contain_text("<img src=x")
    assert (page.locator("img").count(), page.title()) == (0, "needle playground")


def test_a_narrow_window_does_not_scroll_sideways(page):
    page.set_viewport_size({"width": 360, "height": 640})
    expect(page.locator("#input")).to_be_in_viewport()
    turn = send(page, f"save this note: {'long' * 30}")
    press(turn, "Details")
    for part in ("html", "#history"):
        assert page.locator(part).evaluate("part => part.scrollWidth - part.clientWidth") == 0


def test_a_server_without_tools_invites_some(browser):
    with Server() as server, visit(browser, server.ready()) as page:
        expect(page.locator("#invitation")).to_be_visible()
        enter(page, "hello")
        expect(page.locator("#hint")).to_contain_text("write a tool first")
        page.locator("#input").clear()
        press(page, "Start from an example")
        page.keyboard.press("Enter")
        expect(page.locator(".calls")).to_have_text("""book_table({"restaurant": "Luigi's", "people": 4})""")
        press(page, "Correct and save")
        press(page, "Save")
        expect(page.locator("#cases")).to_contain_text("book_table")


def test_a_stopped_server_is_not_an_error_in_the_tools(browser):
    port = free_port()
    flags = ("--tools", WEATHER, "--port", port)
    with contextlib.ExitStack() as stack:
        with Server(*flags) as server:
            page = stack.enter_context(visit(browser, server.ready()))
            send(page, LAGOS)
        editor(page).fill(json.dumps(example("weather")))
        enter(page, "what is the weather in Paris")
        expect(page.locator("#hint")).to_contain_text("Not sent. The server gave no answer.")
        expect(page.locator("#offline")).to_be_visible()
        expect(editor(page)).to_have_attribute("aria-invalid", "false")
        with Server(*flags) as server:
            server.ready()
            page.keyboard.press("Enter")
            expect(page.locator(".calls").nth(1)).to_contain_text("Paris")
            expect(page.locator(".notice")).to_contain_text("had forgotten the earlier turns")
            expect(page.locator("#offline")).to_be_hidden()
        with Server("--tools", ASSISTANT, "--port", port) as server:
            server.ready()
            page.reload()
            expect(page.locator("#abilities li")).to_have_count(5)  # and not the edits of the earlier tools
            press(page, "Bring back my edits")
            expect(editor(page)).to_have_value(json.dumps(example("weather")))


def test_a_browser_gives_the_key_as_a_password(browser):
    with Server("--tools", WEATHER, "--api-key", "secret") as server:
        assert server.ready().send("/").status == 401
        with visit(browser, server, http_credentials={"username": "me", "password": "secret"}) as page:
            expect(page.locator("#problems")).to_contain_text("server's tools")
            expect(send(page, LAGOS).locator(".outcome")).to_have_text("1 call")
            turn = give(page, '{"celsius": 31}')
            press(turn, "Copy as curl")
            assert run_copied(turn, NEEDLE_SERVER_KEY="secret")[-1]["type"] == "respond"
            assert "secret" not in turn.locator(".curl").inner_text()
