"""JSON Schemas of the authored files, for editors. The loaders check more, and never less."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from greenroom.core.message import Json
from greenroom.spec.agent import Agent
from greenroom.spec.case import Case
from greenroom.spec.descriptions import DESCRIPTIONS
from greenroom.spec.flow.steps import A_STEP, Flow, Step
from greenroom.spec.map import MapFile
from greenroom.spec.plugin import PluginFile
from greenroom.spec.policy import PolicyFile
from greenroom.spec.tools import ToolsFile

_FILES: dict[str, tuple[str, Any]] = {
    "plugin": ("plugin.yaml", PluginFile),
    "tools": ("tools.yaml", ToolsFile),
    "map": ("map.yaml", MapFile),
    "agent": ("An agent", Agent),
    "flow": ("A flow", Flow),
    "cases": ("One case, or a list of cases", Case | list[Case]),
    "policy": ("A tool policy", PolicyFile),
}
# Each sample is tried on a model's own validators, so that no shorthand is listed twice.
_SAMPLES: list[tuple[Json, JsonSchemaValue]] = [
    ("text", {"type": "string"}),
    (3, {"type": "integer"}),
    (None, {"type": "null"}),
    (False, {"const": False}),
]
_WORDS = ("refuse", "continue", "icot_fail")


def schemas() -> dict[str, Json]:
    """By name: `flow` is published as flow.schema.json."""
    return {name: published(title, kind) for name, (title, kind) in _FILES.items()}


def published(title: str, kind: Any) -> Json:
    schema = TypeAdapter(kind).json_schema(schema_generator=_AsWritten)
    whole = {"$schema": _AsWritten.schema_dialect, **_tidied(schema), "title": title}
    if kind is Flow:
        steps = _tidied(TypeAdapter(Step).json_schema(schema_generator=_AsWritten))
        whole["$defs"] = dict(sorted((whole["$defs"] | steps.pop("$defs")).items()))
        whole["$defs"]["Step"] = steps
    return whole


def _tidied(schema: Json) -> Json:
    """The same meaning, in fewer lines."""
    if isinstance(schema, list):
        return [_tidied(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if schema == A_STEP:
        return {"$ref": "#/$defs/Step"}
    tidy = {key: _tidied(part) for key, part in schema.items() if (key, part) != ("default", None)}
    if {} in tidy.get("anyOf", ()):
        del tidy["anyOf"]
    elif "anyOf" in tidy and all(form.keys() == {"type"} for form in tidy["anyOf"]):
        tidy["type"] = _types_of(tidy.pop("anyOf"))
    return tidy


def _types_of(forms: list[JsonSchemaValue]) -> list[str]:
    lists = (form["type"] if isinstance(form["type"], list) else [form["type"]] for form in forms)
    return list(dict.fromkeys(chain.from_iterable(lists)))


class _AsWritten(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Where only text can stand, `1.10` and `true` are text."""
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        full = super().function_before_schema(schema)
        if schema["function"]["type"] != "no-info":
            return full
        forms = full["anyOf"] if full.keys() == {"anyOf"} else [full]
        item = next((form["items"] for form in forms if "items" in form), None)
        short = [f for f in _shorthands(schema["function"]["function"], item) if f not in forms]
        return {"anyOf": [*forms, *short]} if short else full

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        written = super().model_schema(schema)
        if forms := written.pop("anyOf", None):  # its keys, or a shorthand for them
            written |= {**forms[0], "type": _types_of(forms)}
        keys = written.get("properties", {})
        for model in reversed(schema["cls"].__mro__):
            for key, description in DESCRIPTIONS.get(model.__name__, {}).items():
                if key in keys:
                    keys[key]["description"] = description
        return written


def _shorthands(expand: Callable[[Any], Any], item: Json) -> Iterator[JsonSchemaValue]:
    """What a validator turns into the full form. `item` is the schema of that form's items."""

    def expanded(sample: Json) -> Json:
        try:
            return expand(sample)
        except ValueError:
            return sample

    takes_one_item = item is not None and expanded("text") == ["text"]
    if takes_one_item:
        yield item
    for sample, form in _SAMPLES:
        if expanded(sample) not in (sample, [sample]):
            yield form
    if expanded("text") == "text":
        yield from ({"const": word} for word in _WORDS if expanded(word) != word)
