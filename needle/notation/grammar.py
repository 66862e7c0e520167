"""Builds llguidance grammars from shapes."""

import json

import llguidance

from needle.errors import InputError
from needle.notation.syntax import BARE_NAME, JSON, MISSING, Syntax
from needle.tools.shapes import Shape
from needle.tools.toolset import ToolSet
from needle.values.forms import forms_of

# Strings allow \u escapes, which stock models write for accents, but only whole surrogate pairs.
# Integers are spelled as numbers, so that 21.5 is refused afterwards and not bent into 21.
TERMINALS = r"""
HEX: /[0-9a-fA-F]/
UNIT: /[0-9a-cA-CefEF]/ HEX HEX HEX | /[dD][0-7]/ HEX HEX | /[dD][89abAB]/ HEX HEX /\\u[dD][c-fC-F]/ HEX HEX
STRING: "\"" (/[^"\\\x00-\x1F]/ | /\\["\\\/bfnrt]/ | "\\u" UNIT)* "\""
NUMBER: /-?(0|[1-9][0-9]{0,39})(\.[0-9]{1,40})?([eE][+-]?[0-9]{1,2})?/
anything: STRING | NUMBER | "true" | "false" | "null" | "[" (anything (", " anything)*)? "]" | any_object
any_object: "{" (KEY anything (", " KEY anything)*)? "}"
"""
SCALARS = {
    "string": "STRING",
    "integer": "NUMBER",
    "number": "NUMBER",
    "boolean": '"true" | "false"',
    "null": '"null"',
}


def literal(text: str) -> str:
    return json.dumps(text)


class GrammarBuilder:
    def __init__(self, syntax: Syntax, must_choose: bool = False) -> None:
        """With `must_choose`, an enum or a boolean cannot be marked as missing."""
        self._syntax, self._must_choose = syntax, must_choose
        self._rules: dict[str, str] = {}

    def finish(self, start: str) -> str:
        bare = BARE_NAME.replace("/", r"\/")
        key = f'(/{bare}/ | STRING) "="' if self._syntax.compact else 'STRING ": "'
        rules = [f"{name}: {body}" for body, name in self._rules.items()]
        return "\n".join([f"start: {start}", *rules, f"KEY: {key}", TERMINALS])

    def rule(self, body: str) -> str:
        return self._rules.setdefault(body, f"r{len(self._rules)}")

    def members(self, shape: Shape) -> str:
        """An object's members without its brackets: declared fields in order, then any others."""
        some, rest = "", ""  # from this field on: at least one member; members that follow another
        if shape.extra:
            member = self.rule(f"KEY {self._value(shape.extra)}")
            rest = self.rule(f'(", " {member})*')
            some = f"{member} {rest}"
        for name in reversed(self._syntax.order(shape)):
            member = self.rule(f"{literal(self._syntax.key(name))} {self._field(name, shape.child(name))}")
            optional = name not in shape.required
            some = self.rule(f"{member} {rest}" + (f" | {some}" if optional and some else ""))
            rest = self.rule(f'(", " {member}){"?" if optional else ""} {rest}')
        return some if shape.required or not some else f"({some})?"

    def _field(self, name: str, shape: Shape) -> str:
        is_choice = bool(shape.choices) or shape.scalars == ("boolean",)
        only_choice = len(shape.choices) == 1 and not shape.scalars
        if not self._syntax.compact or only_choice or (self._must_choose and is_choice):
            return self._value(shape)
        # Code turns a phrase into Unix time, or into the unit that a number asks for.
        phrase = " | STRING" * ("string" not in shape.scalars and bool(forms_of(shape, name)))
        return f"({self._value(shape)} | {literal(MISSING)}{phrase})"

    def _value(self, shape: Shape) -> str:
        if shape.anything:
            return "anything"
        options = [SCALARS[kind] for kind in shape.scalars]
        if shape.choices:
            options += [literal(self._syntax.write(choice)) for choice in shape.choices]
        if shape.items:
            item = self._value(shape.items)
            options.append(f'"[" ({item} (", " {item})*)? "]"')
        if shape.fields is not None:
            options.append(f'"{{" {self.members(shape)} "}}"')
        return self.rule(" | ".join(options))


def check_grammars(tools: ToolSet, source: str) -> None:
    """Compiles each tool's grammar, which needs no model."""
    for tool in tools.tools.values():
        builder = GrammarBuilder(JSON)
        grammar = builder.finish(f'"{{" {builder.members(tool.shape)} "}}"')
        if problem := llguidance.LLMatcher.validate_grammar(grammar):
            raise InputError(
                f"{source}: {tool.name!r} is too complex: {problem.splitlines()[0]}; simplify it"
            )
