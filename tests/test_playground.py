"""The playground, in a real Chromium and by keyboard alone."""

import json
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.launch import Server
from tests.support import LAGOS, LAGOS_CALLS, WEATHER, needs, tool

pytestmark = needs("chromium")
MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, server):
    address, complaints = f"http://127.0.0.1:{server.port}/", []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: request.url.startswith(address) or complaints.append(request.url))
        page.goto(address)
        expect(page.locator("#problems")).to_contain_text("server's tools")
        yield page
    assert complaints == []


def send(page, text):
    page.get_by_label("Request").fill(text)
    page.keyboard.press("Enter")


def test_a_call_and_its_curl_by_keyboard(page):
    page.keyboard.type("what's the weather in Lagos")  # the request has the focus from the start
    page.keyboard.press("Enter")
    expect(page.locator("#calls")).to_have_text('get_weather({ "city": "Lagos" })')
    expect(page.locator("#facts dt")).to_have_text(["Confidence", "Reasoning", "Time", "Tokens"])
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#copied")).to_have_text("Copied:")
    command = page.evaluate("navigator.clipboard.readText()")
    assert json.loads(subprocess.check_output(["sh", "-c", command]))["function_calls"] == LAGOS_CALLS


def test_a_withheld_call_shows_its_reason(page):
    send(page, "set a timer for 500 minutes")
    expect(page.locator("#outcome")).to_have_text("Withheld: invalid")
    expect(page.locator("#calls")).to_contain_text('"minutes": 500')
    expect(page.locator("#message")).to_contain_text("180")


def test_errors_in_the_tools_show_in_place(page):
    tools = page.get_by_label("Tools")
    tools.fill('[\n  {"name": "wave",}\n]')
    send(page, "wave")
    expect(page.locator("#problems")).to_contain_text("line 2, column 18: trailing comma")
    expect(tools).to_be_focused()
    assert tools.evaluate("area => area.value.slice(area.selectionStart, area.selectionEnd)") == ","
    tools.fill(json.dumps([tool("wave", "Wave at someone.", person={"type": "text"})]))
    expect(page.locator("#problems")).to_contain_text("person")
    tools.fill(json.dumps([tool("wave", "Wave at someone.", person={"type": "string"})]))
    send(page, "wave at Kofi")
    expect(page.locator("#calls")).to_have_text('wave({ "person": "Kofi" })')


def test_markup_stays_text(page):
    send(page, f"save this note: {MARKUP}")
    expect(page.locator("#calls")).to_contain_text("<img src=x")
    page.get_by_label("Tools").fill(json.dumps([{"name": MARKUP}] * 2))
    expect(page.locator("#problems")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Copy as curl").press("Enter")
    expect(page.locator("#curl")).to_contain_text("<img src=x")
    assert (page.locator("img").count(), page.title()) == (0, "needle playground")


def test_a_browser_gives_the_key_as_a_password(browser):
    with Server("--tools", WEATHER, "--api-key", "secret") as server:
        assert server.ready().send("/").status == 401
        with browser.new_context(http_credentials={"username": "me", "password": "secret"}) as context:
            page = context.new_page()
            page.goto(f"http://127.0.0.1:{server.port}/")
            expect(page.locator("#problems")).to_contain_text("server's tools")
            send(page, LAGOS)
            expect(page.locator("#outcome")).to_have_text("1 call")
