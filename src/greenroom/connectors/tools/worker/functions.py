"""A module's public functions as tools: what each takes, and how it is called."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any, NamedTuple, get_type_hints

from greenroom.connectors.tools.worker.hints import Shape, shape_of
from greenroom.connectors.tools.worker.results import plain
from greenroom.core.limits import Limits


class MisfitError(Exception):
    """A function cannot be called as it is asked to be. The text is the whole message."""


class _Argument(NamedTuple):
    shape: Shape
    description: str | None
    default: Callable[[], Any] | None


class Function:
    def __init__(self, name: str, function: Callable[..., Any], file: str) -> None:
        self._name = name
        self._function = function
        self._parameters = inspect.signature(function).parameters
        self._arguments: dict[str, _Argument] = {}
        self._others: Shape | None = None  # of **kwargs
        inner = inspect.unwrap(function)
        for parameter in self._parameters.values():
            hint = _hint(parameter, getattr(inner, "__globals__", {}))
            if parameter.kind is Parameter.VAR_KEYWORD:
                self._others = shape_of(hint)
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                continue
            elif argument := _argument(parameter, hint):
                self._arguments[parameter.name] = argument
            elif parameter.default is Parameter.empty:
                line = f":{inner.__code__.co_firstlineno}" if inspect.isfunction(inner) else ""
                raise MisfitError(
                    f"{file}{line}: JSON cannot stand for the type of {parameter.name!r} in "
                    f"{name}(); change the hint, give it a default, or list the tools in `__all__`"
                )

    def described(self) -> dict[str, Any]:
        definitions: dict[str, Any] = {}
        properties = {}
        for name, argument in self._arguments.items():
            properties[name] = made = _schema(argument.shape, name, definitions)
            if argument.description:
                made["description"] = argument.description
            default = self._parameters[name].default
            if argument.default and default is not None and not _is_field(default):
                with suppress(Exception):  # a default need not be JSON
                    made["default"] = plain(default, Limits())
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [name for name, one in self._arguments.items() if not one.default]:
            schema["required"] = required
        others = self._others is not None and (_schema(self._others, "", definitions) or True)
        schema["additionalProperties"] = others
        if definitions:
            schema["$defs"] = definitions
        description = inspect.getdoc(self._function)
        return {"name": self._name, "description": description, "parameters": schema}

    def __call__(self, args: dict[str, Any]) -> Any:
        named = {name: self._converted(name, value) for name, value in args.items()}
        for name, argument in self._arguments.items():
            if name not in named:
                if argument.default is None:
                    raise MisfitError(f"the argument {name!r} is missing")
                named[name] = argument.default()
        in_order = [
            named.pop(name, parameter.default)
            for name, parameter in self._parameters.items()
            if parameter.kind is Parameter.POSITIONAL_ONLY
        ]
        return self._function(*in_order, **named)

    def _converted(self, name: str, value: Any) -> Any:
        shape = self._arguments[name].shape if name in self._arguments else self._others
        if shape is None:
            raise MisfitError(f"there is no argument {name!r}")
        try:
            return shape.convert(value)
        except ValueError as error:
            raise MisfitError(f"the argument {name!r} does not fit: {error}") from None


def public_functions(module: ModuleType, file: str) -> dict[str, Function]:
    """Those in `__all__`, or else those defined here whose name has no leading underscore."""
    if hasattr(module, "__all__"):
        named = {name: getattr(module, name) for name in module.__all__}
        found = {name: one for name, one in named.items() if callable(one)}
    else:
        found = {
            name: one
            for name, one in vars(module).items()
            if not name.startswith("_") and _is_defined_in(module, one)
        }
    functions = {
        name: Function(name, one, file) for name, one in found.items() if not inspect.isclass(one)
    }
    if not functions:
        fix = "define a plain function whose name has no leading underscore, or give `__all__`"
        raise MisfitError(f"{file}: there is no public function; {fix}")
    return functions


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    is_wrapper = inspect.getattr_static(value, "__wrapped__", None) is not None  # as by `@cache`
    inner = inspect.unwrap(value) if is_wrapper else value
    return inspect.isfunction(inner) and inner.__module__ == module.__name__


def _hint(parameter: Parameter, names: dict[str, Any]) -> Any:
    if parameter.annotation is Parameter.empty:
        return Any
    holder = SimpleNamespace(__annotations__={"it": parameter.annotation})
    try:
        return get_type_hints(holder, names, include_extras=True)["it"]
    except Exception:  # such as a name that is imported only for type checkers
        return Any


def _argument(parameter: Parameter, hint: Any) -> _Argument | None:
    notes = [note for note in getattr(hint, "__metadata__", ()) if type(note) is str]
    given = parameter.default
    default = None if given is Parameter.empty else lambda: given
    if _is_field(given):
        hint = Annotated[hint, given]
        default = (
            None if given.is_required() else lambda: given.get_default(call_default_factory=True)
        )
    shape = shape_of(hint)
    return shape and _Argument(shape, notes[0] if notes else None, default)


def _is_field(default: Any) -> bool:
    """As in `amount: float = Field(gt=0)`."""
    return type(default).__module__ == "pydantic.fields"


def _schema(shape: Shape, argument: str, definitions: dict[str, Any]) -> dict[str, Any]:
    """Moves its `$defs` to those of the function, apart from any others of the same names."""
    made, prefix = shape.schema(""), ""
    if any(definitions.get(name, one) != one for name, one in made.get("$defs", {}).items()):
        prefix = f"{argument}."
        made = shape.schema(prefix)
    definitions |= {prefix + name: one for name, one in made.pop("$defs", {}).items()}
    return made
