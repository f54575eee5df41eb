"""docs/architecture.md names the folders that there are, and only files that exist."""

import re

import pytest

from greenroom.cli.main import COMMANDS
from tests.manual.pages import PAGES, ROOT

SOURCE = ROOT / "src/greenroom"
TEXT = PAGES["architecture"].read_text()
# Each row of the first table: its packages, and what they own.
ROWS = dict(re.findall(r"(?m)^\| (`.+`) \| (?:pure|ports|I/O) \| (.+) \|$", TEXT))


def folders_in(*packages):
    inside = (one for package in packages for one in (SOURCE / package).iterdir())
    return {one.name for one in inside if one.name != "__pycache__" and any(one.glob("*.*"))}


def folders_named(text):
    return set(re.findall(r"`(\w+)/`", text))


def test_every_package_has_a_row():
    assert set(re.findall(r"\w+", " ".join(ROWS))) == folders_in(".")


@pytest.mark.parametrize("row", [row for row in ROWS if row != "`app`"])
def test_a_row_names_exactly_the_folders_of_its_packages(row):
    packages = re.findall(r"\w+", row)
    of_commands = COMMANDS.keys() if "cli" in packages else set()
    assert folders_named(ROWS[row]) == folders_in(*packages) - of_commands


def test_each_folder_of_operations_is_named():
    table = TEXT.partition("| Operations on |")[2].partition("\n\n")[0]
    assert folders_named(table) == folders_in("app")


def test_each_path_that_is_named_exists():
    paths = re.findall(r"`((?:\w+/)+(?:\w+\.py|\w+/))`", TEXT)
    homes = (SOURCE, SOURCE.parent, ROOT)
    assert "policy/decide.py" in paths
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []
