"""Finds the tools in each vendor's layout."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from needle import strictjson
from needle.errors import InputError
from needle.tools.place import Place, show
from needle.tools.schema import KEYWORDS, TYPES

LISTS = ("tools", "result", "functionDeclarations", "function_declarations", "functions")
SCHEMAS = ("parameters", "inputSchema", "input_schema", "parametersJsonSchema", "parameters_json_schema")
OTHER_KEYS = {
    *("name", "description", "triggers", "type", "title", "strict", "annotations", "icons", "_meta"),
    *("outputSchema", "output_schema", "response", "responseJsonSchema", "returns", "execution"),
    *("cache_control", "input_examples", "defer_loading", "behavior", "min_confidence"),
}
# Tools that a vendor runs on its own side. They declare no function to call.
HOSTED = {
    *("codeExecution", "code_execution", "googleSearch", "google_search", "googleSearchRetrieval"),
    *("urlContext", "url_context", "web_search", "web_search_preview", "file_search", "code_interpreter"),
}
USE_MCP = "this names MCP servers, not tools; to take their tools, start needle with --mcp FILE or --mcp URL"


@dataclass(frozen=True)
class Manner:
    """What a tool says about asking before it is called."""

    title: str  # its name for people
    min_confidence: float | None
    is_destructive: bool


@dataclass(frozen=True)
class Declaration:
    name: str
    description: str
    schema: dict[str, Any]  # still in the vendor's dialect
    triggers: list[str]
    place: Place
    schema_place: Place
    manner: Manner


def parse_document(text: str, source: str) -> Any:
    try:
        return strictjson.parse(text, source)
    except InputError:
        # A file of MCP servers may have comments, and the error for one would quote the secrets around it.
        if re.search(r'"(mcpServers|servers)"\s*:', text) and re.search(r'"(command|url)"\s*:\s*"', text):
            raise InputError(f"{source}: {USE_MCP}") from None
        raise


def declarations(node: Any, place: Place) -> Iterator[Declaration]:
    has_schema = isinstance(node, dict) and any(key in node for key in SCHEMAS)
    if isinstance(node, list):
        for index, item in enumerate(node):
            if isinstance(item, list):
                raise (place / index).error("expected a tool, found a list; put all the tools in one array")
            yield from declarations(item, place / index)
    elif not isinstance(node, dict):
        raise place.error(f'expected a tool such as {{"name": …, "parameters": …}}, found {show(node)}')
    elif isinstance(node.get("function"), dict):
        outer = {key: value for key, value in node.items() if key != "function"}
        yield _declaration(outer | node["function"], place / "function")
    elif not has_schema and (
        keys := [key for key in LISTS if key in node and not (key == "result" and "name" in node)]
    ):
        if node.get("nextCursor") is not None:
            (place / "nextCursor").warn("this is one page of a longer list; later pages are not served")
        for key in keys:
            yield from declarations(node[key], place / key)
    elif not has_schema and (hosted := _hosted(node)):
        place.warn(f"skipped {show(hosted)}, which is a vendor's own tool and not a function")
    elif not has_schema and (server_table(node, place) or _is_server(node)):
        raise place.error(USE_MCP)
    else:
        yield _declaration(node, place)


def server_table(node: Any, place: Place) -> tuple[dict[str, Any], Place] | None:
    """The servers by name, if this is an MCP client's file."""
    match node:
        case {"mcpServers": dict(table)}:
            return table, place / "mcpServers"
        case {"servers": dict(table)}:
            return table, place / "servers"
        case {"mcp": {"servers": dict(table)}}:  # VS Code's settings
            return table, place / "mcp" / "servers"
        case dict() if node and all(map(_is_server, node.values())):
            return node, place
    return None


def _is_server(node: Any) -> bool:
    keys = ("command", "url", "server_url")
    return isinstance(node, dict) and "name" not in node and any(isinstance(node.get(k), str) for k in keys)


def _hosted(node: dict[str, Any]) -> str | None:
    kind = str(node.get("type"))
    if kind in HOSTED or re.fullmatch(r"\w+_\d{8}", kind):
        return kind
    return None if "name" in node else min(HOSTED & node.keys(), default=None)


def _declaration(node: dict[str, Any], place: Place) -> Declaration:
    node = {key: value for key, value in node.items() if value is not None}
    name, description, triggers = node.get("name"), node.get("description", ""), node.get("triggers", [])
    if not isinstance(name, str) or not name.strip():
        raise place.error(f'a tool needs a "name" that is text; add one to {show(node)}')
    if not isinstance(description, str):
        raise (place / "description").error(f"must be a string, not {show(description)}")
    if not isinstance(triggers, list) or not all(isinstance(trigger, str) for trigger in triggers):
        raise (place / "triggers").error(f"must be a list of regular expressions, not {show(triggers)}")

    keys = [key for key in (*SCHEMAS, "arguments") if key in node]
    if len(keys) > 1:
        raise place.error(f'has both "{keys[0]}" and "{keys[1]}"; keep one')
    for key in sorted(node.keys() - OTHER_KEYS - set(keys)):
        if key == "required":
            raise (place / key).error('would be lost here; move it into "parameters"')
        if not keys and (key in ("args", "params", "schema") or _may_hold_parameters(node[key])):
            raise (place / key).error(f'parameters under {show(key)} would be lost; use "parameters"')
        (place / key).warn("unknown key, ignored")
    manner = _manner(node, place)
    if not keys:
        return Declaration(name, description, {}, triggers, place, place, manner)
    read = _from_argument_list if keys == ["arguments"] else _from_parameters
    return Declaration(
        name, description, read(node[keys[0]], place / keys[0]), triggers, place, place / keys[0], manner
    )


def _manner(node: dict[str, Any], place: Place) -> Manner:
    level, hints = node.get("min_confidence"), node.get("annotations")
    if level is not None and (type(level) not in (int, float) or not 0 <= level <= 1):
        raise (place / "min_confidence").error(f"must be a number from 0 to 1, not {show(level)}")
    hints = hints if isinstance(hints, dict) else {}
    title = next(
        text
        for text in (node.get("title"), hints.get("title"), node["name"])
        if text and isinstance(text, str)
    )
    return Manner(
        title, level, hints.get("destructiveHint") is True and hints.get("readOnlyHint") is not True
    )


def _may_hold_parameters(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value))


def _from_parameters(node: Any, place: Place) -> dict[str, Any]:
    if not isinstance(node, dict):
        raise place.error(f'must be a schema such as {{"type": "object", "properties": …}}, not {show(node)}')
    if (
        len(node) == 1
        and isinstance(inner := node.get("json", node.get("jsonSchema")), dict)
        and "properties" in inner
    ):
        return inner  # Bedrock and the AI SDK wrap the schema
    if _is_schema(node):
        return node
    # Needle's compact form maps each name straight to its schema, or to the name of its type.
    properties = {name: {"type": item} if isinstance(item, str) else item for name, item in node.items()}
    return {"type": "object", "properties": properties}


def _is_schema(node: dict[str, Any]) -> bool:
    """Tells a schema from the compact form, whose parameters may be called `type` or `properties`."""
    is_typed_root = str(node.get("type")).lower() in ("object", "dict") or node == {
        "type": str(node.get("type"))
    }
    if not is_typed_root and all(map(_declares_parameter, node.values())):
        return False
    if isinstance(node.get("properties"), dict):
        return True
    return (
        all(key in KEYWORDS or key in ("$schema", "$id") for key in node) or "type" in node or "$ref" in node
    )


def _declares_parameter(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("type"), str | list)
    return isinstance(value, str) and value.lower() in TYPES


def _from_argument_list(node: Any, place: Place) -> dict[str, Any]:
    """Docker's registry lists arguments as {name, type, desc, optional}."""
    if not isinstance(node, list):
        raise place.error('parameters under "arguments" would be lost; use "parameters"')
    properties: dict[str, Any] = {}
    for index, item in enumerate(node):
        if not isinstance(item, dict) or not isinstance(item.get("name"), str) or item["name"] in properties:
            raise (place / index).error(f'an argument needs a "name" of its own; found {show(item)}')
        schema = {"description" if key == "desc" else key: value for key, value in item.items()}
        schema.setdefault("required", not schema.pop("optional", False))
        properties[schema.pop("name")] = schema
    return {"type": "object", "properties": properties}
