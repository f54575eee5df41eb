"""No command, route, key, setting or Python name is lost, or becomes required."""

import copy
import shutil
from functools import cache

import pytest

import greenroom
from greenroom.cli.main import COMMANDS
from tests.compatibility import surface
from tests.compatibility.extend_snapshot import SNAPSHOT, broken_in, extend
from tests.compatibility.outline import Node, as_text, breaks, from_text


@cache
def present(part):
    return surface.PARTS[part]()


@pytest.mark.parametrize("part", surface.PARTS)
def test_all_that_was_released_is_still_there(part):
    assert broken_in(part, present(part)) == []


@pytest.mark.parametrize("part", surface.PARTS)
def test_all_that_is_there_is_in_the_snapshot(part):
    held = (SNAPSHOT / f"{part}.txt").read_text("utf-8").splitlines()
    missing = set(as_text(present(part), part).splitlines()) - set(held)
    assert not missing, "run `python -m tests.compatibility.extend_snapshot`, and commit"


@pytest.mark.parametrize("part", surface.PARTS)
def test_the_text_loses_nothing(part):
    assert from_text(as_text(present(part), part)) == present(part)


def test_a_command_that_is_taken_out_is_caught(monkeypatch):
    monkeypatch.delitem(COMMANDS, "backup")
    assert broken_in("commands", surface.commands()) == ["backup is gone"]


def test_a_changed_default_is_caught():
    changed = copy.deepcopy(present("commands"))
    port = changed.members["serve"].members["--port"]
    port.types = port.types - {"default=4318"} | {"default=8080"}
    assert broken_in("commands", changed) == ["serve --port lost default=4318"]


def test_a_changed_signature_is_caught(monkeypatch):
    monkeypatch.setitem(vars(greenroom), "join", lambda token, address, timeout=1: None)
    assert broken_in("python", surface.python()) == [
        "join token lost #2",
        "join url is gone",
        "join address is new, and required",
    ]


def test_a_key_that_is_renamed_or_required_is_caught_and_a_class_may_be_renamed(monkeypatch):
    document = copy.deepcopy(surface.document())
    monkeypatch.setattr(surface, "document", lambda: document)
    request = document["paths"]["/api/v1/job.mark"]["post"]["requestBody"]["content"]
    reference, defined = request["application/json"]["schema"], document["components"]["schemas"]
    defined["Other"] = marking = defined[reference["$ref"].rpartition("/")[2]]
    reference["$ref"] = "#/components/schemas/Other"
    assert broken_in("requests", surface.requests()) == []
    marking["properties"]["which"] = marking["properties"].pop("job")
    marking["required"].append("remove")
    assert broken_in("requests", surface.requests()) == [
        "job.mark job is gone",
        "job.mark remove is now required",
    ]


@pytest.mark.parametrize(
    ("old", "new", "for_a_writer", "for_a_reader"),
    [
        ("a:string", "a:string b:string", [], []),
        ("a:string", "a:integer", ["a lost string"], ["a lost string", "a may now be integer"]),
        ("a:string", "a:null|string", [], ["a may now be null"]),
        ("a:=x", "a:=x|=y", [], []),
        ("a:=x|=y", "a:=x", ["a lost =y"], ["a lost =y"]),
        ("a:integer", "a:number", [], ["a lost integer", "a may now be number"]),
        ("a!:string", "a:string", [], None),
        ("a:string", "a~:string", ["a is now required"], None),
        ("a:string", "a:string b~:string", [], None),
        ("a:string", "a:object|string\na: b!:string", [], None),
        ("a:object", "a:object\na: b!:string", ["a b is new, and required"], None),
    ],
)
def test_what_breaks_a_program(old, new, for_a_writer, for_a_reader):
    before, after = from_text(f"(keys): {old}"), from_text(f"(keys): {new}")
    assert list(breaks(before, after)) == for_a_writer
    if for_a_reader is not None:
        assert list(breaks(before, after, is_read=True)) == for_a_reader


def test_extending_the_snapshot_adds_and_never_takes_away(tmp_path):
    file = tmp_path / "settings.txt"
    shutil.copy(SNAPSHOT / file.name, file)
    settings = surface.settings()
    settings.members["GREENROOM_NEW"] = Node()
    assert extend("settings", settings, tmp_path) == []
    assert from_text(file.read_text()) == settings
    assert extend("settings", present("settings"), tmp_path) == ["GREENROOM_NEW is gone"]
    assert from_text(file.read_text()) == settings
