"""Tools from annotated functions."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any

import docstring_parser
import pydantic
import pydantic_core


class Function:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self.name = function, function.__name__
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{self.name} is async; give a plain function")
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        notes = {param.arg_name: " ".join((param.description or "").split()) for param in docstring.params}
        hints = typing.get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if name not in hints or parameter.kind not in (
                parameter.POSITIONAL_OR_KEYWORD,
                parameter.KEYWORD_ONLY,
            ):
                raise TypeError(
                    f"{self.name}: the parameter {name} needs a type annotation, and must take a keyword"
                )
            extras = typing.get_args(hints[name])[1:] if typing.get_origin(hints[name]) is Annotated else ()
            note = next((extra for extra in extras if isinstance(extra, str)), notes.get(name))
            described = pydantic.Field(alias=name, description=note) if note else pydantic.Field(alias=name)
            kind: Any = Annotated[hints[name], described]
            # The prefix keeps clear of pydantic's own names.
            fields[f"argument_{name}"] = (
                kind if parameter.default is parameter.empty else (kind, parameter.default)
            )
        self._model = pydantic.create_model(self.name, **fields)
        description = " ".join((docstring.description or "").strip().split("\n\n")[0].split())
        self.tool = {
            "name": self.name,
            "description": description,
            "parameters": self._model.model_json_schema(),
        }

    def call(self, arguments: dict[str, Any]) -> Any:
        """Gives the function its own types, such as dates and enums, and returns its result as JSON."""
        values = self._model.model_validate(arguments)
        given = {name.removeprefix("argument_"): value for name, value in values}
        result = self._function(**given)
        return pydantic_core.to_jsonable_python(
            result, fallback=str, inf_nan_mode="null", bytes_mode="base64"
        )


def tool(function: Callable[..., Any]) -> dict[str, Any]:
    """The function as an entry of a tools file."""
    return Function(function).tool
