"""What programs can be written against, as read from the product itself."""

import ast
import inspect
import json
import re
from pathlib import Path

import msgspec
from fastapi.routing import iter_route_contexts
from typer.core import TyperGroup, TyperOption

import greenroom
from greenroom.cli.main import COMMANDS, load_command
from greenroom.connectors.temporal.settings import ADDRESS, settings_from
from greenroom.core.limits import Limits, setting
from greenroom.server.app import create_app
from greenroom.server.openapi import document
from greenroom.spec.published import schemas
from tests.compatibility.outline import Node

_JSON = ("content", "application/json", "schema")
_METHODS_OF_SYNTAX = ("__len__", "__iter__", "__enter__", "__aenter__")


def commands():
    fresh = load_command.__wrapped__  # a command that has run keeps its caller's help option
    return Node(members={name: _command(fresh(name)) for name in COMMANDS})


def _command(command):
    node = Node()
    if isinstance(command, TyperGroup):
        node.members = {name: _command(inner) for name, inner in command.commands.items()}
        if not command.no_args_is_help:
            node.types = {f"default={next(iter(command.commands))}"}
    arguments = [one for one in command.params if not isinstance(one, TyperOption)]
    for one in command.params:
        is_argument = one in arguments
        names = [f"#{arguments.index(one) + 1}"] if is_argument else one.opts + one.secondary_opts
        types = _takes(one) | _default(one)
        for name in names:
            node.members[name] = Node(types, need="!" * (one.required and name == names[0]))
    return node


def _takes(parameter):
    if getattr(parameter, "is_flag", False):
        return {"flag"}
    types = set(map(_literal, parameter.type_descriptor.choices or ())) or {"text"}
    if parameter.multiple or parameter.nargs == -1:
        return types | {"many"}
    return types if parameter.nargs == 1 else {f"{parameter.nargs}-texts"}


def _default(parameter):
    value = parameter.default
    if value is None:
        return set()
    return {"default" + _literal(str(value) if isinstance(value, Path) else value)}


def routes():
    root = Node()
    for route in iter_route_contexts(create_app(None, None).routes):
        for method in route.methods:
            path = re.sub(r"{.*?}", "{}", route.path)  # a caller never sees a parameter's name
            root.members.setdefault(method, Node()).members[path] = Node()
    return root


def requests():
    return _of_operations(("requestBody", *_JSON), has_needs=True)


def results():
    root = _of_operations(("responses", "200", *_JSON), has_needs=False)
    refusal = _inside(document(), "paths", "/api/v1/job.show", "post", "responses", "400", *_JSON)
    root.members["error"] = _Schema(document(), has_needs=False).outline([refusal])
    return root


def _of_operations(keys, has_needs):
    whole = _Schema(document(), has_needs)
    members = {
        path.removeprefix("/api/v1/"): whole.outline([_inside(methods, "post", *keys)])
        for path, methods in document()["paths"].items()
        if path.startswith("/api/v1/")
    }
    return Node(members=members)


def files():
    found = schemas().items()
    return Node(members={name: _Schema(one, True).outline([one]) for name, one in found})


def _inside(value, *keys):
    for key in keys:
        value = value[key]
    return value


def _literal(value):
    return "=" + re.sub(r"[\s|]", "_", value if isinstance(value, str) else json.dumps(value))


class _Schema:
    """A JSON Schema without the names of its definitions, which are those of private classes."""

    def __init__(self, whole, has_needs):
        self._whole, self._has_needs = whole, has_needs

    def outline(self, schemas, above=frozenset()):
        """Takes together the keys of all objects that may stand here, in lists and maps too."""
        forms = [form for schema in schemas for form in self._forms(schema, "{}", above)]
        node = Node({kind for kind, _, _ in forms})
        objects = [(one, within) for _, one, within in forms if "properties" in one]
        above = above.union(*(within for _, within in objects))
        for key in {key for one, _ in objects for key in one["properties"]}:
            written = [one["properties"][key] for one, _ in objects if key in one["properties"]]
            node.members[key] = member = self.outline(written, above)
            required = [key in one.get("required", ()) for one, _ in objects]
            if self._has_needs and any(required):
                member.need = "!" if all(required) else "~"
        return node

    def _forms(self, schema, frame, above):
        """Each as its type, its schema, and the definitions that it lies in."""
        schema = {} if schema is True else schema
        if reference := schema.get("$ref"):
            if reference in above:
                yield frame.format("object"), {}, above
            else:
                defined = _inside(self._whole, *reference.split("/")[1:])
                yield from self._forms(defined, frame, above | {reference})
        elif "properties" not in schema and (choices := schema.get("anyOf") or schema.get("oneOf")):
            for one in choices:
                yield from self._forms(one, frame, above)
        elif "enum" in schema or "const" in schema:
            for value in schema.get("enum") or [schema["const"]]:
                yield frame.format("null" if value is None else _literal(value)), {}, above
        else:
            kinds = schema.get("type", "any")
            for kind in [kinds] if isinstance(kinds, str) else kinds:
                yield from self._forms_of_kind(kind, schema, frame, above)

    def _forms_of_kind(self, kind, schema, frame, above):
        values = schema.get("additionalProperties")
        if kind == "array":
            for item in schema.get("prefixItems") or [schema.get("items", {})]:
                yield from self._forms(item, frame.format("[{}]"), above)
        elif kind == "object" and values and "properties" not in schema:
            yield from self._forms(values, frame.format("map({})"), above)
        else:
            yield frame.format(kind), schema if kind == "object" else {}, above


class _Noting(dict):
    """An environment that notes each name that is looked up."""

    def get(self, name, default=None):
        return self.setdefault(name, default)


def settings():
    """Those that the source spells out, and those whose names it puts together."""
    texts = (file.read_text() for file in Path(greenroom.__file__).parent.rglob("*.py"))
    nodes = (node for text in texts if "GREENROOM_" in text for node in ast.walk(ast.parse(text)))
    names = {node.value for node in nodes if isinstance(node, ast.Constant)}
    settings_from(of_temporal := _Noting({ADDRESS: "localhost:7233"}))
    names |= {*of_temporal, *map(setting, Limits.__struct_fields__)}
    found = (name for name in names if re.fullmatch(r"GREENROOM(_[A-Z]+)+", str(name)))
    return Node(members={name: Node() for name in found})


def python():
    names = [*greenroom.__all__, "__version__"]
    return Node(members={name: _python_value(getattr(greenroom, name)) for name in names})


def _python_value(value):
    if inspect.isclass(value):
        return _class(value)
    if not inspect.isroutine(value):
        return Node()
    parameters = [one for one in inspect.signature(value).parameters.values() if one.name != "self"]
    return Node({"function"}, dict(_parameter(*one) for one in enumerate(parameters, 1)))


def _parameter(place, parameter):
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "*" if parameter.kind is parameter.VAR_POSITIONAL else "**", Node()
    is_required = parameter.default is parameter.empty
    node = Node(set() if is_required else {f"default={parameter.default!r}".replace(" ", "")})
    node.need = "!" * is_required
    if parameter.kind is parameter.POSITIONAL_ONLY:
        return f"#{place}", node
    if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
        node.types.add(f"#{place}")
    return parameter.name, node


def _class(kind):
    """Callers get its instances from the functions, so its constructor is left out."""
    if issubclass(kind, msgspec.Struct):  # what lies deeper is in its operation's result
        return Node({"class"}, {name: Node() for name in kind.__struct_fields__})
    own = [base for base in kind.__mro__ if base.__module__.startswith("greenroom")]
    held = {name: getattr(kind, name) for base in own for name in vars(base)}
    for base in own:
        held |= dict.fromkeys(re.findall(r"self\.(\w+) = ", inspect.getsource(base)))
    members = {
        name: _python_value(value)
        for name, value in held.items()
        if not name.startswith("_") or name in _METHODS_OF_SYNTAX
    }
    bases = {f"is-{base.__name__}" for base in kind.__mro__[1:] if issubclass(base, Exception)}
    return Node({"class", *bases}, members)


PARTS = {
    part.__name__: part for part in (commands, routes, requests, results, files, settings, python)
}
