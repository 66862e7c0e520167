"""Translates schema dialects to JSON Schema 2020-12, keeping every constraint."""

import difflib
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from needle.tools.place import Place, show

Schema = dict[str, Any] | bool

TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "null", "array", "object")},
    **{"str": "string", "int": "integer", "float": "number", "bool": "boolean"},
    **{"list": "array", "tuple": "array", "dict": "object"},
}
HOLD_ONE = {
    *("items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else"),
    *("unevaluatedItems", "unevaluatedProperties", "contentSchema"),
}
HOLD_LIST = {"anyOf", "oneOf", "allOf", "prefixItems"}
HOLD_MAP = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
COUNTS = {"minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"}
KEYWORDS = {
    *HOLD_ONE,
    *HOLD_LIST,
    *HOLD_MAP,
    *COUNTS,
    *("type", "enum", "const", "required", "dependentRequired", "pattern", "format", "uniqueItems"),
    *(
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minContains",
        "maxContains",
    ),
    *("title", "description", "default", "examples", "example", "deprecated", "readOnly", "writeOnly"),
    *("$ref", "$anchor", "$comment", "contentEncoding", "contentMediaType"),
    *("nullable", "discriminator", "propertyOrdering"),
}
SNAKE_CASE = {
    **{"any_of": "anyOf", "min_items": "minItems", "max_items": "maxItems", "min_length": "minLength"},
    **{"max_length": "maxLength", "property_ordering": "propertyOrdering"},
    **{"additional_properties": "additionalProperties", "defs": "$defs"},
}


def translate(node: Any, place: Place) -> Schema:
    if isinstance(node, bool):
        return node
    if not isinstance(node, dict):
        raise place.error(f'expected a schema such as {{"type": "string"}}, found {show(node)}')
    # Client libraries write null for what is unset; only `const` and `default` can mean it.
    schema: dict[str, Any] = {
        SNAKE_CASE.get(str(key), str(key)): value
        for key, value in node.items()
        if (value is not None or key in ("const", "default")) and key not in ("$schema", "$id")
    }
    _modernise(schema)
    _translate_type(schema, place)
    _gather_required(schema)
    for key, value in schema.items():
        if key in HOLD_ONE:
            schema[key] = translate(value, place / key)
        elif key in HOLD_LIST and isinstance(value, list):
            schema[key] = [translate(item, place / key / index) for index, item in enumerate(value)]
        elif key in HOLD_MAP and isinstance(value, dict):
            schema[key] = {name: translate(item, place / key / name) for name, item in value.items()}
        elif key == "x-question" and not (isinstance(value, str) and value.strip()):
            raise (place / key).error(f"must be the text of a question, not {show(value)}")
        elif key not in KEYWORDS and not key.startswith("x-"):
            _report_unknown(key, schema, place)
    return _allow_null(schema) if schema.pop("nullable", False) is True else schema


def children(schema: dict[str, Any], place: Place) -> Iterator[tuple[str, Schema, Place]]:
    """Each subschema with the keyword that holds it."""
    for key, value in schema.items():
        if key in HOLD_ONE:
            yield key, value, place / key
        elif key in HOLD_LIST:
            yield from ((key, item, place / key / index) for index, item in enumerate(value))
        elif key in HOLD_MAP:
            yield from ((key, item, place / key / name) for name, item in value.items())


def _modernise(schema: dict[str, Any]) -> None:
    """Rewrites the forms of drafts 4 to 7, and Gemini's spellings."""
    if isinstance(schema.get("required"), bool):
        del schema["required"]  # the parent has read it
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        schema["items"] = schema.pop("additionalItems", True)
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if isinstance(schema.get("dependencies"), dict):
        rules = schema.pop("dependencies").items()
        schema["dependentRequired"] = {name: rule for name, rule in rules if isinstance(rule, list)}
        schema["dependentSchemas"] = {name: rule for name, rule in rules if not isinstance(rule, list)}
    if str(schema.get("ref")).startswith("#/defs/"):
        schema["$ref"] = schema.pop("ref").replace("#/defs/", "#/$defs/")
    if isinstance(schema.get("$ref"), str):  # generators leave brackets and spaces in names unescaped
        schema["$ref"] = quote(schema["$ref"], safe="#/$%:@!&'()*+,;=?")
    for key in COUNTS & schema.keys():
        schema[key] = _unquote(schema[key])


def _unquote(value: Any) -> Any:
    is_number = isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]{1,18})?", value)
    return json.loads(value) if is_number else value


def _translate_type(schema: dict[str, Any], place: Place) -> None:
    written = schema.get("type", "any")
    if written == "any":
        schema.pop("type", None)
        return
    names = written if isinstance(written, list) else [written]
    for name in names:
        if str(name).lower() not in TYPES:
            known = "string, integer, number, boolean, array, object or null"
            raise (place / "type").error(f"{show(name)} is not a type; use {known}")
    types = list(dict.fromkeys(TYPES[name.lower()] for name in names))
    schema["type"] = types if isinstance(written, list) else types[0]
    if written in ("INTEGER", "NUMBER") and isinstance(
        schema.get("enum"), list
    ):  # Gemini quotes every enum value
        schema["enum"] = [_unquote(value) for value in schema["enum"]]


def _gather_required(schema: dict[str, Any]) -> None:
    properties, listed = schema.get("properties"), schema.get("required", [])
    if isinstance(properties, dict) and isinstance(listed, list):
        for name, item in properties.items():
            if isinstance(item, dict) and item.get("required") is True and name not in listed:
                listed = schema["required"] = [*listed, name]


def _report_unknown(key: str, schema: dict[str, Any], place: Place) -> None:
    if key in ("$dynamicRef", "$recursiveRef"):
        raise (place / key).error('is not supported; use "$ref"')
    value = schema[key] if isinstance(schema[key], dict) else {}
    declares = any(isinstance(item, dict) and "type" in item for item in (value, *value.values()))
    if declares and schema.get("type") == "object" and not schema.get("properties"):
        raise (place / key).error(f'parameters under {show(key)} would be lost; put them in "properties"')
    # Guessing is slow, so a document full of unknown keywords gets it for the first few only.
    close = difflib.get_close_matches(key[:40], KEYWORDS, 1, 0.8) if len(place.warnings) < 20 else []
    (place / key).warn("unknown keyword, ignored" + (f'; did you mean "{close[0]}"?' if close else ""))


def _allow_null(schema: dict[str, Any]) -> dict[str, Any]:
    combinators = schema.keys() & {"$ref", "anyOf", "oneOf", "allOf", "const", "not"}
    if combinators == {"anyOf"} and isinstance(
        schema["anyOf"], list
    ):  # in place, so that pointers into it hold
        schema["anyOf"] = [*schema["anyOf"], {"type": "null"}]
    elif combinators:
        outer: dict[str, Any] = {
            key: schema.pop(key)
            for key in ("description", "default", "$defs", "definitions")
            if key in schema
        }
        return {"anyOf": [schema, {"type": "null"}], **outer}
    if "type" in schema:
        types = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        schema["type"] = list(dict.fromkeys([*types, "null"]))
    if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    return schema
