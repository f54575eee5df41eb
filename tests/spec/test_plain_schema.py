"""The quick check of plain schemas, held to `jsonschema`."""

from collections import Counter, OrderedDict
from random import Random

import pytest
from jsonschema import Draft202012Validator

from greenroom.spec.json_schema import misfits
from greenroom.spec.plain_schema import is_plain, surely_fits

TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
SCALARS = [None, True, False, 0, 1, 1.5, "", "a", "b"]
META = Draft202012Validator(Draft202012Validator.META_SCHEMA)


def some_value(chance, depth=2):
    names = chance.sample("abc", chance.randrange(3))
    kind = chance.randrange(4) if depth else 0
    if kind == 1:
        return [some_value(chance, depth - 1) for _ in names]
    if kind == 2:
        return {name: some_value(chance, depth - 1) for name in names}
    return chance.choice(SCALARS)


def some_schema(chance, depth=2):
    """A keyword in eight is given any value at all."""
    if not depth or chance.random() < 0.1:
        return chance.choice([True, False, {}, {"type": chance.choice(TYPES)}])

    def inner():
        return some_schema(chance, depth - 1)

    makers = {
        "type": lambda: chance.choice([chance.choice(TYPES), chance.choices(TYPES, k=3)]),
        "enum": lambda: chance.choices("abc", k=2),
        "required": lambda: chance.choices("abc", k=chance.randrange(3)),
        "properties": lambda: {name: inner() for name in chance.sample("abc", 2)},
        "additionalProperties": inner,
        "items": inner,
        "anyOf": lambda: [inner() for _ in range(chance.randrange(3))],
        "description": lambda: "what it is",
        "title": lambda: "It",
        "default": lambda: some_value(chance),
    }
    return {
        key: makers[key]() if chance.randrange(8) else some_value(chance)
        for key in chance.sample(list(makers), chance.randint(1, 3))
    }


def test_a_plain_schema_is_valid_and_judges_as_the_library_does():
    chance, seen = Random(1), Counter()
    for schema in filter(is_plain, (some_schema(chance) for _ in range(1200))):
        assert META.is_valid(schema), schema
        library = Draft202012Validator(schema)
        for value in (some_value(chance) for _ in range(12)):
            fits = library.is_valid(value)
            assert surely_fits(value, schema) == fits, (schema, value)
            seen[fits] += 1
    assert min(seen[True], seen[False]) > 1000


@pytest.mark.parametrize(
    ("value", "schema", "found"),
    [
        (2.0, {"type": "integer"}, []),
        (1, {"type": "integer", "minimum": 2}, ["it: 1 is less than the minimum of 2"]),
        ([1], {"items": {"minimum": 2}}, ["it[0]: 1 is less than the minimum of 2"]),
        (OrderedDict(), {"required": ["a"]}, ["it: 'a' is a required property"]),
    ],
)
def test_the_library_decides_the_rest(value, schema, found):
    assert misfits(value, schema, "it") == found
