from greenroom.core.function import ToolSchema
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin
from greenroom.spec.tools import ToolsFile


def test_a_class_comes_from_the_file_else_from_annotations_else_from_the_name():
    functions = {"a.get": {"class": "egress"}, "b.get": {"class": "write", "guessed": True}}
    hints = {
        "a.get": {"readOnlyHint": True},
        "a.wipe": {"readOnlyHint": True},
        "a.add": {"readOnlyHint": False},
        "a.put": {"readOnlyHint": False, "destructiveHint": False},
        "a.list": None,
    }
    listed = tuple(ToolSchema(name, annotations=given) for name, given in hints.items())
    catalog = Catalog(
        Plugin(tools=ToolsFile.model_validate({"functions": functions}), listed=listed)
    )
    found = [catalog.function(name) for name in (*hints, "b__get")]
    assert {one.name: (one.function_class, one.class_from) for one in found} == {
        "a.get": ("egress", "tools.yaml"),
        "a.wipe": ("read", "annotations"),
        "a.add": ("destructive", "annotations"),
        "a.put": ("write", "annotations"),
        "a.list": ("read", "name"),
        "b.get": ("write", "name"),
    }
