import csv
import io
import sqlite3
from contextlib import closing

import pytest

from tests.support import chat


@pytest.fixture
def trail(greenroom):
    greenroom.load(chat("a", id="=cmd()", request="private"))
    for _ in range(3):
        greenroom("job", "show", "=cmd()")


def tamper(greenroom, statement):
    with closing(sqlite3.connect(greenroom.folder / ".greenroom/default.db")) as store:
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            store.execute(statement)
        store.executescript(
            f"DROP TRIGGER audit_no_update; DROP TRIGGER audit_no_delete; {statement}"
        )


@pytest.mark.parametrize(
    ("words", "route"),
    [
        (["job", "show", "j"], "job.show"),
        (["job", "list"], "job.list"),
        (["coverage"], "coverage.report"),
        (["coverage", "suggest"], "coverage.suggest"),
        (["keep", "j", "--yes"], "keep.records"),
    ],
)
def test_each_look_at_content_is_an_entry_with_no_content(greenroom, words, route):
    greenroom.load(chat("a", id="j", request="private"))
    assert "private" in greenroom(*words).stdout
    (entry,) = greenroom.json("audit", "list", "--action", "content", "--target", "j")["entries"]
    assert (entry["actor"], entry["details"]) == ("owner", {"route": route})
    assert "private" not in greenroom("audit", "export").stdout


@pytest.mark.usefixtures("trail")
@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE audit SET actor = 'other' WHERE number = 2", "entry 2 was changed"),
        ("UPDATE audit SET details = 'x' WHERE number = 4", "entry 4 was changed"),
        ("DELETE FROM audit WHERE number = 1", "entry 1 is missing"),
    ],
)
def test_a_changed_trail_fails(greenroom, statement, problem):
    assert greenroom.json("audit", "verify")["entries"] == 4
    tamper(greenroom, statement)
    assert greenroom.json("audit", "verify", code=1)["problem"] == problem


@pytest.mark.usefixtures("trail")
def test_only_a_saved_head_shows_that_the_end_was_cut_off_or_rewritten(greenroom):
    head = greenroom.json("audit", "verify", "--save-head", "head.txt")["head"]
    greenroom("job", "list")
    greenroom("audit", "verify", "--head", head)
    tamper(greenroom, "DELETE FROM audit WHERE number > 3")
    greenroom("audit", "verify")
    assert "ends at entry 3" in greenroom("audit", "verify", "--head", "head.txt", code=1).stdout
    greenroom("job", "list")
    assert "rewritten" in greenroom("audit", "verify", "--head", head, code=1).stdout
    greenroom("audit", "verify", "--head", "missing.txt", code=2)


@pytest.mark.usefixtures("trail")
def test_an_export_verifies_without_the_store_and_runs_no_formula(greenroom):
    greenroom("audit", "export", "-o", "trail.jsonl")
    assert greenroom.json("audit", "verify", "trail.jsonl") == greenroom.json("audit", "verify")
    file = greenroom.folder / "trail.jsonl"
    file.write_text(file.read_text().replace("job.import", "job.export"))
    greenroom("audit", "verify", "trail.jsonl", code=1)
    rows = list(csv.DictReader(io.StringIO(greenroom("audit", "export", "--format", "csv").stdout)))
    assert [row["target"] for row in rows] == ["", *["'=cmd()"] * 3]
    assert "4 of 4 entries" in greenroom("audit", "list", "--since", "1h").stdout


def test_no_trail_at_all_is_not_a_trail_that_holds(greenroom):
    (greenroom.folder / "empty").mkdir()
    assert "no store here" in greenroom("audit", "verify", "--plugin", "empty", code=2).stderr
    empty = greenroom.write("trail.jsonl", "\n")
    assert "it holds no entry" in greenroom("audit", "verify", empty, code=2).stderr
