import os

import pytest

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin
from greenroom.store.files.plugin_folder import PluginFolder


def folder_with(root, files, **limits):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return PluginFolder(root, Limits(**limits))


def refusal(action, *arguments, **options):
    with pytest.raises(GreenroomError) as raised:
        action(*arguments, **options)
    return str(raised.value).splitlines()


def test_every_file_is_optional(tmp_path):
    folder = folder_with(tmp_path, {})
    assert (folder.load(), folder.find("map"), folder.read_text("map.yaml")) == (
        Plugin(),
        None,
        None,
    )


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("airline", (14, 5, 6, 0)),
        ("coverage-small", (5, 2, 4, 0)),
        ("decisions", (9, 0, 0, 0)),
        ("lint", (1, 0, 0, 117)),
    ],
)
def test_the_worked_examples_load(shared, name, counts):
    plugin = PluginFolder(shared / "worked" / name, Limits()).load()
    parts = (plugin.tools.functions, plugin.map.capabilities, plugin.cases, plugin.listed)
    assert tuple(map(len, parts)) == counts


def test_cases_come_in_order_of_path_without_hidden_files_or_leftovers(tmp_path):
    leftovers = [
        ".#a.yaml",
        "._a.yaml",
        "a.yaml~",
        "a.yaml.orig",
        "#a.yaml#",
        ".old/a.yaml",
        "a.md",
    ]
    files = {"c.json": '{"id": "c"}', "b/deep.yml": "id: b", "a.yaml": "id: a"}
    files |= dict.fromkeys(leftovers, "not: [a case")
    folder = folder_with(tmp_path, {f"evals/cases/{name}": text for name, text in files.items()})
    (tmp_path / "evals/cases/b/circle").symlink_to("..")
    assert list(folder.load().case_places.items()) == [
        ("a", Place("evals/cases/a.yaml", 1)),
        ("b", Place("evals/cases/b/deep.yml", 1)),
        ("c", Place("evals/cases/c.json", 1)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "id: café\r\ninput: |\r\n  5 €\r\n"
    folder = folder_with(tmp_path, {"evals/cases/a.yaml": text.encode(encoding)})
    assert folder.load().cases == (Case(id="café", input="5 €\n"),)


def test_listings_are_read_and_other_sources_are_left_alone(tmp_path):
    tools = """
    sources:
      shop: {listing: shop.json}
      orders: {python: orders.py}
      files: {mcp: {command: [server, --flag]}}
      """
    files = {
        "tools.yml": tools,
        "shop.json": '{"tools": [{"name": "find", "annotations": {"readOnlyHint": true}}]}',
        "orders.py": "raise SystemExit",
    }
    folder = folder_with(tmp_path, files)
    assert folder.find("tools") == "tools.yml"
    assert [(one.name, one.stated) for one in folder.load().listed] == [
        ("shop.find", ("read", "annotations"))
    ]


def test_the_problems_of_all_files_are_raised_together(tmp_path):
    files = {
        "tools.yaml": "sources:\n  shop: {listing: absent.json}\nfuntions:",
        "map.yaml": "",
        "map.json": "",
        "evals/cases/a.yaml": "id: one",
        "evals/cases/b.yaml": "\nid: one",
        "evals/cases/large.yaml": "#" * 101,
    }
    folder = folder_with(tmp_path, files, authored_bytes=100)
    os.mkfifo(tmp_path / "evals/cases/pipe.yaml")
    assert refusal(folder.load) == [
        "tools.yaml:2: there is no file 'absent.json'; give its path from the plugin's folder",
        "tools.yaml:3: unknown key 'funtions'; did you mean 'functions'?",
        "map.json: the same file is also here as map.yaml; keep one of them",
        "evals/cases/b.yaml:2: the case id 'one' is already used at evals/cases/a.yaml:1; "
        "rename or remove one of them",
        "evals/cases/large.yaml: the file is larger than 100 bytes; "
        "split it, or raise GREENROOM_MAX_AUTHORED_BYTES",
        "evals/cases/pipe.yaml: cannot read it: it is not an ordinary file; "
        "check its path and permissions",
    ]


def test_writing_makes_folders_and_leaves_only_the_file(tmp_path):
    folder = folder_with(tmp_path, {})
    folder.write_text("evals/cases/a.yaml", "id: é\r\n", overwrite=False)
    assert [path.name for path in (tmp_path / "evals/cases").iterdir()] == ["a.yaml"]
    assert folder.read_text("evals/cases/a.yaml") == "id: é\r\n"


def test_writing_keeps_a_link_and_its_target_s_mode(tmp_path):
    folder = folder_with(tmp_path, {"real.yaml": "old"})
    real, link = tmp_path / "real.yaml", tmp_path / "map.yaml"
    real.chmod(0o640)
    link.symlink_to("real.yaml")
    folder.write_text("map.yaml", "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o640,
    )


def test_a_refused_write_changes_nothing(tmp_path):
    folder = folder_with(tmp_path, {"evals": "mine"})
    assert refusal(folder.write_text, "evals", "new", overwrite=False) == [
        "evals: the file already exists; move it away, or edit it by hand"
    ]
    assert refusal(folder.write_text, "evals/cases/a.yaml", "new") == [
        "evals/cases/a.yaml: cannot write it: a file stands where a folder of its path should; "
        "check its path and permissions"
    ]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"evals": "mine"}
