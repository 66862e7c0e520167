"""The input items of POST /v1/responses, and what is kept for later requests to name."""

from typing import Any

import msgspec

from needle import limits
from needle.errors import Refusal
from needle.server.conversations import Kept
from needle.server.openai.messages import Message, bad, read_call, read_text, result
from needle.tools.place import show


class Store:
    """Items are kept apart from responses, so that long conversations do not crowd them out."""

    def __init__(self) -> None:
        self._responses = Kept(limits.KEPT_RESPONSE_BYTES, limits.KEPT_RESPONSE_SECONDS)
        self._items = Kept(limits.KEPT_ITEM_BYTES, limits.KEPT_RESPONSE_SECONDS)

    def keep(self, response_id: str, heard: list[Message], output: dict[str, Message]) -> None:
        """`output` has the response's items by their ids."""
        self._responses.put(response_id, msgspec.json.encode([*heard, *output.values()]))
        for item_id, message in output.items():
            self._items.put(item_id, msgspec.json.encode([message]))

    def conversation(self, response_id: str) -> list[Message]:
        """All that led to a response, and its output."""
        remedy = "Send the whole conversation as input."
        return _find(self._responses, response_id, "previous_response_id", "response", remedy)

    def item(self, item_id: str, param: str) -> list[Message]:
        return _find(self._items, item_id, param, "item", "Send the item itself, or set store to false.")


def _find(kept: Kept, key: str, param: str, noun: str, remedy: str) -> list[Message]:
    if (value := kept.get(key)) is None:
        sentence = (
            f"The {noun} that {param} names was not found: it was not stored, belongs to another replica or "
            f"an earlier launch, or is no longer kept. {remedy}"
        )
        raise Refusal("not_found", sentence, param=param)
    kept.put(key, value)  # its time starts again, so that a conversation in use loses nothing
    return msgspec.json.decode(value, type=list[Message])


def read_input(items: str | list[dict[str, Any]], store: Store) -> list[Message]:
    if isinstance(items, str):
        return [Message("user", items)]
    return [message for index, item in enumerate(items) for message in _item(item, f"input[{index}]", store)]


def _item(item: dict[str, Any], where: str, store: Store) -> list[Message]:
    match kind := item.get("type") or ("item_reference" if item.keys() <= {"id", "type"} else "message"):
        case "message":
            role: Any = "system" if item.get("role") == "developer" else item.get("role")
            if role not in ("system", "user", "assistant"):
                raise bad(f"{where}.role", f"must be system, developer, user or assistant, not {show(role)}")
            return [Message(role, read_text(item.get("content"), f"{where}.content"))]
        case "function_call":
            call = read_call(_string(item, "name", where), item.get("arguments") or {}, f"{where}.arguments")
            return [Message("assistant", calls=[(_string(item, "call_id", where), call)])]
        case "function_call_output":
            text = read_text(item.get("output"), f"{where}.output")
            return [result(item.get("call_id"), text, f"{where}.call_id")]
        case "item_reference":
            return store.item(_string(item, "id", where), f"{where}.id")
        case "reasoning":
            return []
    kinds = "message, function_call, function_call_output, item_reference or reasoning"
    raise bad(f"{where}.type", f"must be {kinds}, not {show(kind)}")


def _string(item: dict[str, Any], key: str, where: str) -> str:
    if not isinstance(value := item.get(key), str):
        raise bad(f"{where}.{key}", f"must be a string, not {show(value)}")
    return value
