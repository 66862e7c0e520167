"""Errors and warnings about tools name the line and column of what was written."""

import json
import re

import pytest

from needle.errors import InputError
from needle.tools.toolset import compile_text
from tests.support import run, tool

BAD = {"type": "text"}


def text_at(message, text):
    line, column = map(int, re.match(r"f: line (\d+), column (\d+): at \$", message).groups())
    return "".join("\n".join(text.split("\n")[line - 1 :])[column - 1 :].split())


@pytest.mark.parametrize("layout", [{}, {"indent": "\t", "ensure_ascii": False}])
@pytest.mark.parametrize(
    ("document", "spot"),
    [
        ("tools", '"tools"'),
        ([{"name": "a"}, 7], "7]"),
        ([{"name": "a"}, {"name": "a", "title": "b"}], '"name":"a","title"'),
        ([tool("é", '"]}, 👋', a={"enum": [[], {}]}, **{"ü.b": BAD})], '"type":"text"'),
        ({"tools": [{"type": "function", "function": tool("f", a={"minimum": "1"})}]}, '"minimum"'),
        ([{"name": "f", "triggers": ["a", "("]}], '"("'),
        ([{"name": "f", "parameters": {"a": {"type": "string"}, "b": BAD}}], '"type":"text"'),
        ([{"name": "f", "inputSchema": {"json": {"properties": {"a": BAD}}}}], '"type":"text"'),
        ([{"name": "f", "arguments": [{"name": "a"}, {"name": "b"} | BAD]}], '"type":"text"'),
        ([tool("f", a={"any_of": [BAD]})], '"a":{"any_of"'),
    ],
)
def test_an_error_is_located(document, spot, layout):
    text = "\r\n " + json.dumps(document, **layout).replace("\n", "\r\n")
    with pytest.raises(InputError) as caught:
        compile_text(text, "f")
    assert text_at(str(caught.value), text).startswith(spot)


def test_a_warning_is_located():
    text = json.dumps([tool("f", a={"type": "string", "descripton": "x"})], indent=2)
    (warning,) = compile_text(text, "f").warnings
    assert text_at(warning, text).startswith('"descripton"')


def test_check_gives_the_line(tmp_path):
    path = tmp_path / "tools.json"
    path.write_text('[\n  {"name": "f",\n   "description": 3}\n]')
    assert f"{path}: line 3, column 4: at $[0].description: must be" in run("--tools", path, "--check").stderr
