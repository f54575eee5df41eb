import copy
import json
import random

import pytest

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.arguments import argument_rows
from greenroom.spec.json_schema import misfits
from greenroom.spec.listed import Supplied
from greenroom.spec.sources import FileSource, functions_of
from greenroom.store.files.plugin_folder import PluginFolder

TEXT = {"type": "string"}


def read(document):
    source = FileSource("api", "openapi", "api.json", Place("tools.yaml", 1), Supplied())

    def text_of(file, named_at):
        if file != "api.json":
            raise GreenroomError.of("no-file", "no such file", None, named_at())
        return json.dumps(document, indent=1)

    return {one.name: one for one in functions_of(source, text_of, Limits())}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def posting(schema, parameters=(), **schemas):
    body = {"required": True, "content": {"text/xml": {}, "application/json": {"schema": schema}}}
    operation = {"operationId": "add", "parameters": list(parameters), "requestBody": body}
    return {
        "openapi": "3.0.3",
        "paths": {"/a": {"post": operation}},
        "components": {"schemas": schemas},
    }


def schema_of(document):
    return read(document)["api.add"].inputs().schema


def folder_with(root, path="openapi/api.yaml", **files):
    (root / "openapi").mkdir(exist_ok=True)
    (root / "tools.yaml").write_text(f"sources:\n  api: {{openapi: '{path}'}}\n")
    for name, text in files.items():
        (root / f"openapi/{name}.yaml").write_text(text)
    return PluginFolder(root, Limits())


def referring(target):
    return (
        f"openapi: 3.1.0\npaths:\n  /a:\n    get:\n      parameters:\n        - $ref: '{target}'\n"
    )


def test_names_come_from_ids_or_paths_and_classes_from_methods():
    item = {"get": {}, "put": {"operationId": "get_pets"}, "delete": None, "summary": "Pets"}
    found = read({"openapi": "3.1.0", "paths": {"/pets/{petId}": item, "/pets": {"get": {}}}})
    assert {name: one.stated[0] for name, one in found.items()} == {
        "api.get_pets_by_petId": "read",
        "api.get_pets": "write",
        "api.delete_pets_by_petId": "destructive",
        "api.get_pets_2": "read",
    }


def test_parameters_and_the_fields_of_the_body_make_one_schema():
    parameters = [
        {"name": "id", "in": "path", "description": "Which.", "schema": TEXT},
        {"name": "id", "in": "query", "schema": {**TEXT, "nullable": True, "example": "x"}},
        {"name": "X-Key", "in": "header", "content": {"text/plain": {"schema": TEXT}}},
        {"name": "Authorization", "in": "header", "schema": TEXT},
    ]
    base = {"required": ["sum", "made"], "properties": {"made": {"readOnly": True}}}
    extra = {"properties": {"sum": {"minimum": 0, "exclusiveMinimum": True}}}
    inputs = read(posting({"allOf": [ref("Base"), extra]}, parameters, Base=base))[
        "api.add"
    ].inputs()
    assert inputs.schema == {
        "type": "object",
        "properties": {
            "id": {**TEXT, "description": "Which."},
            "query_id": {"type": ["string", "null"]},
            "X-Key": TEXT,
            "sum": {"exclusiveMinimum": 0},
        },
        "required": ["id", "sum"],
    }
    assert inputs.endpoint.media_type == "application/json"
    assert [(one.place, one.name) for one in inputs.endpoint.arguments.values()] == [
        ("path", "id"), ("query", "id"), ("header", "X-Key"), ("field", "sum"),
    ]  # fmt: skip


def test_a_body_that_shares_a_name_with_a_parameter_is_one_argument():
    body = {"properties": {"id": TEXT}}
    schema = schema_of(posting(body, [{"name": "id", "in": "query", "schema": TEXT}]))
    assert (schema["properties"], schema["required"]) == ({"id": TEXT, "body": body}, ["body"])


def test_swagger_has_its_types_on_the_parameters_and_a_path_shares_its_own():
    shared = [{"name": "n", "in": "query", "type": "string"}, {"$ref": "#/x-shared/0"}]
    own = [{"name": "n", "in": "query", "type": "integer", "required": True}]
    document = {
        "swagger": "2.0",
        "paths": {"/a": {"parameters": shared, "post": {"operationId": "add", "parameters": own}}},
        "x-shared": [{"$ref": "#/parameters/a~1%20b"}],
        "parameters": {"a/ b": {"name": "photo", "in": "formData", "type": "file"}},
    }
    assert schema_of(document) == {
        "type": "object",
        "properties": {"n": {"type": "integer"}, "photo": {**TEXT, "format": "binary"}},
        "required": ["n"],
    }


def test_a_circular_schema_is_defined_once_and_its_table_ends():
    node = {"type": "object", "properties": {"next": ref("Node")}}
    schema = schema_of(posting({"properties": {"first": ref("Node")}}, Node=node))
    link = {"$ref": "#/$defs/Node"}
    assert schema["properties"] == {"first": link}
    assert schema["$defs"] == {"Node": {"type": "object", "properties": {"next": link}}}
    assert [row.path for row in argument_rows(schema)[0]] == ["first", "first.next"]


@pytest.mark.parametrize("keys", ["a", "abcd"])
def test_long_and_branching_chains_of_references_stay_as_small_as_the_document(keys):
    chain = {f"S{n}": {"properties": dict.fromkeys(keys, ref(f"S{n + 1}"))} for n in range(1500)}
    document = posting(ref("S0"), **chain, S1500=TEXT)
    schema = schema_of(document)
    rows, is_whole = argument_rows(schema)
    assert len(json.dumps(schema)) < len(json.dumps(document))
    assert ([row.path for row in rows if not row.depth], is_whole) == (list(keys), False)


def test_a_reference_to_another_file_of_the_plugin_is_followed_and_watched(tmp_path):
    folder = folder_with(tmp_path, api=referring("../openapi/parts.yaml#/p"))
    for name in ("before", "after"):
        (tmp_path / "openapi/parts.yaml").write_text(f"p: {{name: {name}, in: query}}")
        assert list(folder.load().listed[0].inputs().schema["properties"]) == [name]
    assert folder.load() is folder.load()


@pytest.mark.parametrize(
    ("target", "said"),
    [
        ("https://api.example/p.yaml", "is remote"),
        ("../../p.yaml", "leaves the plugin"),
        ("/p.yaml", "leaves the plugin"),
        ("link.yaml", "is outside the plugin"),
        ("absent.yaml", "there is no file"),
        ("#/nothing", "leads to nothing"),
        ("#/paths/~1a/get/parameters/0", "leads only to other ones"),
    ],
)
def test_a_bad_reference_is_refused_with_its_line(tmp_path, target, said):
    (tmp_path / "p.yaml").write_text("{name: a, in: query}")
    (tmp_path / "plugin").mkdir()
    folder = folder_with(tmp_path / "plugin", api=referring(target))
    (tmp_path / "plugin/openapi/link.yaml").symlink_to(tmp_path / "p.yaml")
    with pytest.raises(GreenroomError, match=f"^openapi/api.yaml:6: .*{said}"):
        folder.load()


def test_a_source_outside_the_plugin_is_refused(tmp_path):
    with pytest.raises(GreenroomError, match=r"^tools.yaml:2: '../api.yaml' is outside the plugin"):
        folder_with(tmp_path, "../api.yaml").load()


def test_json_has_line_numbers_too_and_an_example_is_only_data():
    remote = {"$ref": "https://api.example/user"}
    assert schema_of(posting({**TEXT, "example": remote}))["properties"] == {"body": TEXT}
    document = posting({"properties": {"example": remote}})
    line = json.dumps(document, indent=1).partition("$ref")[0].count("\n") + 1
    with pytest.raises(GreenroomError, match=f"^api.json:{line}: .* is remote"):
        read(document)


@pytest.mark.slow
def test_a_damaged_document_is_read_or_refused_with_a_place():
    node = {"required": ["next"], "properties": {"next": ref("Node"), "all": {"items": ref("Any")}}}
    parameters = [{"name": "id", "in": "path", "schema": TEXT}, {"name": "b", "in": "body"}]
    sound = posting(ref("Node"), parameters, Node=node, Any={"oneOf": [TEXT, {"enum": [1]}]})
    junk = [None, True, 0, 1.5, "", "body", [], [[]], {}, {"$ref": "#"}, {"$ref": "x"}, ref("Node")]
    keys = "$ref allOf properties required type name in content security consumes format".split()  # noqa: SIM905
    chance, outcomes = random.Random(4), set()
    for _ in range(1500):
        document = copy.deepcopy(sound)
        for _ in range(chance.randint(1, 3)):
            holders = [document]
            for holder in holders:
                inside = holder.values() if type(holder) is dict else holder
                holders += [part for part in inside if part and type(part) in (dict, list)]
            holder = chance.choice(holders)
            places = [*holder, chance.choice(keys)] if type(holder) is dict else range(len(holder))
            holder[chance.choice(places)] = copy.deepcopy(chance.choice(junk))
        try:
            for function in read(document).values():
                schema = function.inputs().schema
                argument_rows(schema)
                assert json.loads(json.dumps(schema))["type"] == "object"
                outcomes.add("read")
        except GreenroomError as error:
            outcomes.add("refused" if all(one.place.line for one in error.diagnostics) else "lost")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize("owner", [{"allOf": [ref("Owner")]}, ref("Owner")])
@pytest.mark.parametrize("is_nullable", [True, False])
def test_nullable_beside_a_reference_admits_null(owner, is_nullable):
    body = {"type": "object", "properties": {"owner": {**owner, "nullable": is_nullable}}}
    schema = read(posting(body, Owner={"type": "object"}))["api.add"].inputs().schema
    fits = [not misfits({"owner": value}, schema, "args") for value in (None, {}, 5)]
    assert fits == [is_nullable, True, False]
