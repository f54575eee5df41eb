import json

import pytest

from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.catalog import Catalog
from greenroom.store.files.plugin_folder import PluginFolder

SCHEMA = {"type": "object"}
MCP_TOOL = {"name": "pay", "description": "Pays.", "inputSchema": SCHEMA}
OPENAI_TOOL = {"name": "pay", "description": "Pays.", "parameters": SCHEMA}


@pytest.fixture
def catalog_of(tmp_path):
    def load(functions=None, **listings):
        for name, listing in listings.items():
            text = listing if isinstance(listing, str) else json.dumps(listing)
            (tmp_path / f"{name}.json").write_text(text)
        sources = {name: {"listing": f"{name}.json"} for name in listings}
        (tmp_path / "tools.yaml").write_text(
            json.dumps({"sources": sources, "functions": functions})
        )
        return Catalog(PluginFolder(tmp_path, Limits()).load())

    return load


def named(*names):
    return [{"name": name} for name in names]


def test_a_class_comes_from_the_file_else_from_annotations_else_from_the_name(catalog_of):
    hints = {
        "get": {"readOnlyHint": True},
        "wipe": {"readOnlyHint": True},
        "add": {"readOnlyHint": False},
        "put": {"readOnlyHint": False, "destructiveHint": False},
        "dumped": {"read_only_hint": True, "destructive_hint": None},
        "titled": {"title": "Titled"},
    }
    tools = [{"name": name, "annotations": given} for name, given in hints.items()]
    tools += [{"name": "list", "inputSchema": SCHEMA}, {"name": "find", "parameters": SCHEMA}]
    functions = {"a.get": {"class": "egress"}, "b.get": {"class": "write", "guessed": True}}
    catalog = catalog_of(functions, a=tools)
    found = map(catalog.function, catalog.declared)
    assert {one.name: (one.function_class, one.class_from) for one in found} == {
        "a.get": ("egress", "tools.yaml"),
        "a.wipe": ("read", "annotations"),
        "a.add": ("destructive", "annotations"),
        "a.put": ("write", "annotations"),
        "a.dumped": ("read", "annotations"),
        "a.titled": ("destructive", "mcp-defaults"),
        "a.list": ("destructive", "mcp-defaults"),
        "a.find": ("read", "name"),
        "b.get": ("write", "name"),
    }


@pytest.mark.parametrize(
    "listing",
    [
        [MCP_TOOL],
        {"tools": [MCP_TOOL]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP_TOOL]}},
        [{"type": "function", "function": OPENAI_TOOL}],
        [{"type": "function", **OPENAI_TOOL}, {"type": "web_search"}],
    ],
)
def test_each_form_of_tool_list_gives_the_same_function(catalog_of, listing):
    listed = catalog_of(shop=listing).listed.values()
    found = [(one.name, one.description, one.inputs().schema) for one in listed]
    assert found == [("shop.pay", "Pays.", SCHEMA)]


def test_a_tool_list_with_nameless_or_repeated_tools_is_refused(catalog_of):
    with pytest.raises(GreenroomError) as raised:
        catalog_of(f='[{"name": "a"},\n{"title": "b"},\n{"name": "a"}]')
    assert str(raised.value).splitlines() == [
        "f.json:2: a tool has no name; give it a `name`",
        "f.json:3: the tool 'a' is listed twice; keep one of them",
    ]


def test_an_empty_listing_file_is_a_failed_export(catalog_of):
    with pytest.raises(GreenroomError, match="the file is empty"):
        catalog_of(f="")


def test_a_spelling_is_resolved_only_where_one_function_fits(catalog_of):
    catalog = catalog_of(
        {"close": {}, "docs.search": {}, "web.fetch": {}},
        github=named("create_issue", "close"),
        crm=named("search"),
        pay=named("captures.refund"),
    )
    spellings = {
        "github.create_issue": "create_issue mcp__github__create_issue github__create_issue",
        "pay.captures.refund": "captures.refund captures__refund pay__captures__refund",
        "crm.search": "crm__search mcp__crm__search crm_search",
        "docs.search": "docs__search mcp__docs__search",
        "github.close": "github__close",
    }
    for name, written in spellings.items():
        assert catalog.names_of(written.split()) == {name}
    own = ["search", "close", "fetch", "refund", "mcp__gitlab__create_issue", "jira.create_issue"]
    assert list(map(catalog.name_of, own)) == own
    assert catalog.spellings.could_be("search") == ["crm.search", "docs.search"]


def test_a_pattern_still_fits_once_a_source_gives_the_function_a_prefix(catalog_of):
    catalog = catalog_of({"docs.update_page": {}}, air=named("update_seat", "book"))
    assert [n for n in sorted(catalog.declared) if catalog.fits("update_*", n)] == [
        "air.update_seat"
    ]
