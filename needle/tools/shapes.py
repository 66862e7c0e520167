"""The shapes that a schema's values can take: what grammars and prompts are built from.

A shape holds structure only. Ranges, patterns and lengths are checked afterwards against the
original schema, because a grammar that enforced them would bend 150 into 15.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from needle.tools.place import Place, show
from needle.tools.references import Budget, References
from needle.tools.schema import Schema

KINDS = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
IMPLIED_BY = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems"},
    "string": {"pattern", "minLength", "maxLength", "format"},
    "number": {"minimum", "maximum"},
}


@dataclass(frozen=True, eq=False)
class Shape:
    """The union of everything that is set. With nothing set, no value fits."""

    anything: bool = False
    scalars: tuple[str, ...] = ()
    choices: tuple[Any, ...] = ()
    items: "Shape | None" = None  # an array
    fields: "dict[str, Shape] | None" = None  # an object
    required: frozenset[str] = frozenset()
    # Fields that are required, but have a default or may be null. To the model they are optional.
    stand_ins: dict[str, Any] = field(default_factory=dict)
    extra: "Shape | None" = None  # the values of an object's undeclared keys
    notes: dict[str, Any] = field(default_factory=dict)  # description, default, format and the like

    @property
    def possible(self) -> bool:
        return bool(self.anything or self.scalars or self.choices or self.items or self.fields is not None)

    @property
    def nullable(self) -> bool:
        return "null" in self.scalars or None in self.choices

    def child(self, key: str | int) -> "Shape":
        return (self.items if isinstance(key, int) else (self.fields or {}).get(key, self.extra)) or ANYTHING


ANYTHING = Shape(anything=True)
NOTHING = Shape()
DEEPEST = 24
LARGE_ENUM = 200
Trail = tuple[bool, ...]  # for each level of the value, whether a recursive definition begins there
NOTES = (
    "title",
    "description",
    "x-question",
    "default",
    "examples",
    "format",
    "pattern",
    "minimum",
    "maximum",
)


class ShapeBuilder:
    def __init__(self, root: dict[str, Any], place: Place, budget: Budget) -> None:
        self._references = References(root, place, budget)
        self._root, self._place, self._budget = root, place, budget

    def parameters(self) -> Shape:
        shape = self._build(self._root, self._place, (False,))
        if shape.fields is None:
            self._place.warn("no arguments can satisfy this schema, so every call will be withheld")
        # A tool that declares no parameters takes none, though JSON Schema would allow any.
        is_open = self._root.get("additionalProperties") or shape.extra is not ANYTHING
        extra = shape.extra if is_open else None
        return Shape(
            fields=shape.fields or {}, required=shape.required, stand_ins=shape.stand_ins, extra=extra
        )

    def _build(self, schema: Schema, place: Place, trail: Trail) -> Shape:
        self._budget.spend(place, parts=1)
        if isinstance(schema, bool):
            return ANYTHING if schema else NOTHING
        if len(trail) > DEEPEST:
            return ANYTHING
        schema = dict(schema)
        if "$ref" in schema:
            target = self._references.resolve(schema.pop("$ref"), place)
            if id(target) in self._references.recursive:
                if sum(trail[:-1]) >= (3 if 1 < len(self._references.recursive) <= 4 else 2):
                    return ANYTHING  # deeper levels are left to the check against the schema
                trail = (*trail[:-1], True)
            return self._build(_both(_untitled(target), schema), place, trail)
        if "allOf" in schema:
            return self._build(self._flatten(schema.pop("allOf"), schema, place), place, trail)
        for key in ("anyOf", "oneOf"):
            if options := schema.pop(key, None):
                shapes = [self._build(_both(_untitled(option), schema), place, trail) for option in options]
                union = _any_of(shapes)
                return replace(union, notes=union.notes | _notes(schema) | _legend(schema, options))
        if schema.get("not") in ({}, True):
            return NOTHING
        self._budget.characters += len(schema.get("description", ""))
        shape = self._plain(schema, place, trail)
        # Fields that apply under a condition are optional here; the schema decides if they were due.
        branches = [schema.get("then"), schema.get("else"), *schema.get("dependentSchemas", {}).values()]
        for branch in filter(None, branches if shape.fields is not None else ()):
            added = self._build(branch, place, trail).fields or {}
            fields = shape.fields or {}
            shape = replace(
                shape, fields=fields | {name: added[name] for name in added if name not in fields}
            )
        return replace(shape, notes=_notes(schema))

    def _flatten(self, parts: list[Schema], schema: Schema, place: Place) -> Schema:
        """Merges `allOf`. One schema has room for one `$ref`, so any others are resolved here."""
        for part in reversed(parts):
            while isinstance(part, dict) and isinstance(schema, dict) and "$ref" in part and "$ref" in schema:
                rest = {key: value for key, value in part.items() if key != "$ref"}
                part = _both(self._references.resolve(part["$ref"], place), rest)
            schema = _both(part, schema)
        return schema

    def _plain(self, schema: dict[str, Any], place: Place, trail: Trail) -> Shape:
        if "const" in schema or "enum" in schema:
            values = [schema["const"]] if "const" in schema else schema["enum"]
            self._budget.spend(place, parts=len(values) // 4)
            self._budget.characters += len(str(values))
            if len(values) > LARGE_ENUM:
                remedy = "take a string, and look it up in your own code"
                place.warn(f"an enum of {len(values):,} values is slow, and chosen from badly; {remedy}")
            if "null" in schema.get("type", "") and None not in values:
                place.warn("the type allows null but the enum does not; add null to the enum if it is meant")
            return Shape(choices=tuple(value for value in values if _has_type(value, schema)))
        types = (
            _types(schema) if "type" in schema else [k for k, v in IMPLIED_BY.items() if v & schema.keys()]
        )
        if not types and "type" not in schema:
            return ANYTHING
        types = [kind for kind in types if not _is_empty_range(kind, schema)]
        shape = self._object(schema, place, (*trail, False)) if "object" in types else NOTHING
        if "array" in types:
            parts = [*schema.get("prefixItems", []), schema.get("items", "prefixItems" not in schema)]
            items = _any_of([self._build(part, place / "items", (*trail, False)) for part in parts])
            shape = replace(shape, items=items) if items.possible else replace(shape, choices=([],))
        return replace(shape, scalars=tuple(kind for kind in types if kind not in ("object", "array")))

    def _object(self, schema: dict[str, Any], place: Place, trail: Trail) -> Shape:
        required = schema.get("required", [])
        fields: dict[str, Shape] = {}
        for name, item in schema.get("properties", {}).items():
            shape = self._build(item, place / "properties" / name, trail)
            if not shape.possible:
                outcome = "calls that need it will be withheld" if name in required else "it is left out"
                (place / "properties" / name).warn(f"no value can satisfy this parameter; {outcome}")
            if shape.possible or name in required:
                fields[name] = shape if shape.possible else replace(shape, anything=True)
        others = schema.get("additionalProperties", True)
        parts = [*schema.get("patternProperties", {}).values()]
        if (others not in (True, {}) or not (schema.get("properties") or parts)) and others is not False:
            parts.append(others)
        extra = _any_of([self._build(part, place, trail) for part in parts])
        undeclared = [name for name in required if name not in fields]
        is_whole = "type" in schema and (extra is ANYTHING or not extra.possible)  # and not a mere condition
        for name in undeclared if is_whole else ():
            (place / "required").warn(
                f"{show(name)} is required but is not a property; declare it or remove it"
            )
        fields |= dict.fromkeys(undeclared, ANYTHING)
        stand_ins = {
            name: fields[name].notes.get("default")
            for name in required
            if fields[name].nullable or "default" in fields[name].notes
        }
        stand_ins |= {
            name: "" for name in required if _defaults_to_empty(schema.get("properties", {}).get(name))
        }
        return Shape(
            fields=fields,
            required=frozenset(required).difference(stand_ins),
            stand_ins=stand_ins,
            extra=extra if extra.possible else None,
        )


def _notes(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: schema[key] for key in NOTES if schema.get(key) not in (None, "")}


def _untitled(schema: Schema) -> Schema:
    """The title of a definition or an alternative names a type, and not the parameter that has it."""
    return (
        {key: value for key, value in schema.items() if key != "title"}
        if isinstance(schema, dict)
        else schema
    )


def _defaults_to_empty(schema: Schema | None) -> bool:
    """The notes leave such a default out, since it tells the model nothing."""
    return isinstance(schema, dict) and schema.get("default") == ""


def _legend(schema: dict[str, Any], options: list[Schema]) -> dict[str, str]:
    """A description that says what each constant of a union means, where the constants say so."""
    meanings = [
        f"{option['const']}: {option.get('description') or option['title']}"
        for option in options
        if isinstance(option, dict)
        and "const" in option
        and (option.get("description") or option.get("title"))
    ]
    return {"description": f"{schema.get('description', '')} {'; '.join(meanings)}"} if meanings else {}


def _types(schema: dict[str, Any]) -> list[str]:
    types = schema["type"]
    return types if isinstance(types, list) else [types]


def _has_type(value: Any, schema: dict[str, Any]) -> bool:
    if "type" not in schema:
        return True
    kind = "integer" if isinstance(value, float) and value.is_integer() else KINDS.get(type(value), "null")
    return kind in _types(schema) or (kind == "integer" and "number" in _types(schema))


def _is_empty_range(kind: str, schema: dict[str, Any]) -> bool:
    def crossed(low: str, high: str, strict: bool = False) -> bool:
        if low not in schema or high not in schema:
            return False
        return bool(schema[low] >= schema[high] if strict else schema[low] > schema[high])

    if kind in ("integer", "number"):
        open_ends = [("exclusiveMinimum", "maximum"), ("minimum", "exclusiveMaximum")]
        open_ends.append(("exclusiveMinimum", "exclusiveMaximum"))
        return crossed("minimum", "maximum") or any(crossed(*ends, strict=True) for ends in open_ends)
    measure = {"string": "Length", "array": "Items", "object": "Properties"}.get(kind)
    return crossed(f"min{measure}", f"max{measure}")


def _both(first: Schema, second: Schema) -> Schema:
    """A schema for the values that fit both. Where the two differ in a detail, the second's stands."""
    if isinstance(first, bool) or isinstance(second, bool):
        return False if first is False or second is False else second if first is True else first
    merged = first | second
    if "type" in first and "type" in second:
        shared = [kind for kind in _types(first) if kind in _types(second)]
        numeric = all({"integer", "number"} & set(_types(side)) for side in (first, second))
        merged["type"] = shared or (["integer"] if numeric else [])
    for key in {"required", "allOf"} & first.keys() & second.keys():
        merged[key] = first[key] + second[key]
    if "enum" in first and "enum" in second:
        offered = set(map(json.dumps, second["enum"]))
        merged["enum"] = [value for value in first["enum"] if json.dumps(value) in offered]
    if "items" in first and "items" in second:
        merged["items"] = {"allOf": [first["items"], second["items"]]}
    for key in {"anyOf", "oneOf"} & first.keys() & second.keys():
        merged[key] = [{"allOf": [option], key: second[key]} for option in first[key]]
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        merged["properties"] = (
            ours | theirs | {n: {"allOf": [ours[n], theirs[n]]} for n in ours if n in theirs}
        )
    return merged


def _any_of(shapes: list[Shape]) -> Shape:
    if len(shapes) <= 1:
        return shapes[0] if shapes else NOTHING
    return _either(_any_of(shapes[: len(shapes) // 2]), _any_of(shapes[len(shapes) // 2 :]))


def _either(first: Shape, second: Shape) -> Shape:
    """A shape for the values that fit either. Alternative objects become one, with the fields of all."""
    if not first.possible or not second.possible:
        return first if first.possible else second
    if first.anything or second.anything:
        return first if first.anything else second

    def join(ours: Shape | None, theirs: Shape | None) -> Shape | None:
        return _either(ours, theirs) if ours and theirs else ours or theirs

    record = first if first.fields is not None else second
    fields, required, stand_ins = record.fields, record.required, record.stand_ins
    if first.fields is not None and second.fields is not None:
        shared = {
            n: _either(shape, second.fields[n]) for n, shape in first.fields.items() if n in second.fields
        }
        fields, required = first.fields | second.fields | shared, first.required & second.required
        stand_ins = {
            n: value for n, value in first.stand_ins.items() if second.stand_ins.get(n, ...) == value
        }
    return Shape(
        scalars=tuple(dict.fromkeys(first.scalars + second.scalars)),
        choices=tuple({json.dumps(value): value for value in first.choices + second.choices}.values()),
        items=join(first.items, second.items),
        fields=fields,
        required=required,
        stand_ins=stand_ins,
        extra=join(first.extra, second.extra),
        notes=second.notes | first.notes,
    )
