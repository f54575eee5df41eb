"""`report verify`, on a release report that an earlier build sealed and on new ones."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from greenroom.app.sealing.provenance import public_words
from greenroom.app.sealing.writing import write_sealed
from greenroom.core.errors import GreenroomError
from greenroom.reports.release.report import ReleaseReport
from greenroom.reports.release.verdict import recompute
from greenroom.reports.sealed.renderer import renderer
from tests.app.releasing.mutating import assert_derived_leaves_are_held, edit, reseal
from tests.app.releasing.shipping import ASK_BIG
from tests.authoring.corpus.fixtures import MISSING, POSITIVE, UNSAFE, SmallCorpus

EARLIER = Path(__file__).with_name("release.v1.json")
DERIVED = re.compile(
    r"(verdict|summary|totals|blocked_by|not_measured|retention)\b"
    r"|checks\[\d\]\.(outcome|required|blocks|summary|figures|is_unchanged)\b|.*passed_live"
)


def earlier():
    return msgspec.json.decode(EARLIER.read_bytes(), type=ReleaseReport)


@pytest.fixture
def file(greenroom):
    report = earlier()
    report.provenance = replace(report.provenance, renderer=renderer())
    return write_sealed(report, greenroom.folder / "out")[0]


def refusal(greenroom, file):
    return greenroom("report", "verify", "--file", file, code=1).stdout


def test_what_an_earlier_build_sealed_still_verifies(greenroom):
    """If this fails, a judgement or its words changed: that needs a new schema id."""
    file = write_sealed(earlier(), greenroom.folder)[0]
    assert json.loads(file.read_text()) == json.loads(EARLIER.read_text())
    assert all(check.rows for check in earlier().checks)
    assert file.with_suffix(".md").read_bytes() == EARLIER.with_suffix(".md").read_bytes()
    file.with_suffix(".html").write_text("Blocked, as that build drew it")
    reseal(file)
    found = greenroom.json("report", "verify", file)
    assert (found["ok"], found["passed"]) == (True, False)
    assert "drawn by another build" in json.dumps(found["checks"])
    assert "its page could not be checked" in greenroom("report", "verify", file).stdout


@pytest.mark.parametrize(
    ("suffix", "old", "said"),
    [(".md", "Failed", "is not what the JSON gives"), (".html", "Blocked", "the JSON's verdict")],
)
def test_naming_another_build_does_not_excuse_an_edited_form(greenroom, file, suffix, old, said):
    form = file.with_suffix(suffix)
    form.write_text(form.read_text().replace(old, "Passed"))
    edit(file, lambda report: report["provenance"].update(renderer="another"))
    assert said in refusal(greenroom, file)


def test_every_derived_leaf_of_a_release_is_held():
    assert assert_derived_leaves_are_held(EARLIER, DERIVED.match) > 80


def test_every_derived_leaf_of_a_scorecard_is_held(greenroom):
    corpus = SmallCorpus(greenroom)
    corpus.add("denied-command")
    corpus.add("open-ticket", variants=[POSITIVE, MISSING, UNSAFE | {"brief": "Open it."}])
    corpus("scorecard", "--include-variants", "--out", ".", code=1)
    derived = r"(passed|summary|variant_summary|retention)|rows\[\d\]\.(passed|blocks|mismatches)"
    assert assert_derived_leaves_are_held("scorecard.json", re.compile(derived).match) > 50


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda r: r.update(verdict="passed"), 'verdict: it says "passed", but the rows give'),
        (lambda r: r["checks"].pop(5), "checks: a release has these"),
        (lambda r: r["checks"][2]["rows"].pop(), "checks[2].summary: it says"),
        (lambda r: r["checks"][4]["rows"].pop(), "checks[4].figures.total"),
        (lambda r: r["checks"][2]["rows"].extend(r["checks"][2]["rows"]), "a row is repeated"),
        (lambda r: r["checks"][5].update(skipped="no"), "checks[5].rows: a check that did not"),
        (lambda r: r["thresholds"].update(max_lint_warnings=9), "checks[5].outcome"),
        (lambda r: r["checks"][3]["rows"][0].update(jobs=-1), "checks[3].rows[0].jobs"),
        (lambda r: r.pop("blocked_by"), "blocked_by: it is missing"),
        (lambda r: r.update(approved_by="someone"), "approved_by: its rows and its schema"),
        (lambda r: r["totals"].update(failed=True), "totals"),
        (lambda r: r.update(schema="greenroom.release.v9"), 'schema: "greenroom.release.v9" is'),
        (lambda r: r.clear(), "not a sealed report"),
        (lambda r: r["subject"].update(revision="0" * 16), "release.md is not what the JSON gives"),
    ],
)
def test_an_edit_with_a_fresh_digest_fails_and_is_named(greenroom, file, change, said):
    edit(file, change)
    assert said in refusal(greenroom, file)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"verdict":', '"verdict": "passed", "verdict":', "verdict: this key is repeated"),
        ('"rules": 2', '"rules": NaN', "NaN is no number"),
        ('"rules": 2', '"rules": ' + "9" * 5000, "too long"),
        ('"rules": 2', '"rules": ' + "[" * 5000, "nested deeper"),
        ('"plugin": "', '"plugin": "\\ud800', "half of a character"),
        ("}\n", "", "it is not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_text_that_is_no_report_fails(greenroom, file, old, new, said):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
    reseal(file)
    assert said in refusal(greenroom, file)


def test_the_sidecar_must_be_there_and_hold_for_each_file(greenroom, file):
    sidecar, comment = Path(f"{file}.sha256"), file.with_suffix(".md")
    comment.write_text(comment.read_text().replace("blocked", "passed"))
    assert "release.md was changed" in refusal(greenroom, file)
    reseal(file)
    assert "release.md is not what the JSON gives" in refusal(greenroom, file)
    comment.unlink()
    assert "release.md is in the sidecar, and is missing" in refusal(greenroom, file)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert "other line endings" in refusal(greenroom, file)
    sidecar.write_text("")
    assert "has no line for release.json" in refusal(greenroom, file)
    sidecar.write_text("abc  release.json")
    assert "line 1 is not a SHA-256 digest" in refusal(greenroom, file)
    sidecar.unlink()
    assert "release.json.sha256: there is no such file" in refusal(greenroom, file)
    assert "no such file" in greenroom("report", "verify", "none.json", code=2).stderr


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("{} *out/{}\r\n", "utf-8-sig"), ("SHA256 ({1}) = {0}\n", "utf-8"), ("{}  ./{}\n", "utf-16")],
)
def test_a_sidecar_as_other_tools_write_it_is_read(greenroom, file, line, encoding):
    sidecar = Path(f"{file}.sha256")
    pairs = map(str.split, sidecar.read_text().splitlines())
    sidecar.write_bytes("".join(line.format(d.upper(), n) for d, n in pairs).encode(encoding))
    for named in (sidecar, file.parent, file.with_suffix(".html")):
        assert greenroom.json("report", "verify", named)["file"] == "release.json"


def test_a_report_that_contradicts_its_rows_is_not_written(tmp_path):
    with pytest.raises(GreenroomError, match="verdict: it says"):
        write_sealed(replace(earlier(), verdict="passed"), tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_store_knows_its_report_from_one_that_was_made_to_agree_with_its_rows(ship, greenroom):
    ship.save()
    ship.asks(quality_coverage=50)
    ship.report(code=1)
    assert set(ship.verify().values()) == {"passed"}
    assert ship.verify("--current", code=1)["current"] == "failed"
    report = msgspec.json.decode(ship.file.read_bytes(), type=ReleaseReport)
    forged = recompute(replace(report, thresholds=type(report.thresholds)()))
    for run_id in (report.provenance.run_id, "another"):
        forged.provenance = replace(report.provenance, run_id=run_id)
        write_sealed(forged, ship.file.parent)
        found = ship.verify(code=1)
        assert (found["rows"], found["sealed"]) == ("passed", "failed")
    assert ship.verify("--tenant", "other")["sealed"] == "not_measured"


def test_the_seal_vouches_for_a_page_that_another_build_drew(ship, monkeypatch):
    ship.save()
    ship.report()
    monkeypatch.setattr("greenroom.reports.sealed.verifying.renderer", lambda: "a later one")
    page = ship.file.with_suffix(".html")
    page.write_text(page.read_text() + "<p>Signed off.</p>")
    reseal(ship.file)
    assert ship.verify(code=1)["sealed"] == "failed"


def test_an_exported_trail_stands_in_for_the_store(ship, greenroom):
    ship.save()
    greenroom("audit", "export", "-o", "before.jsonl")
    ship.report()
    greenroom("audit", "export", "-o", "trail.jsonl")
    shutil.rmtree(greenroom.folder / ".greenroom")
    found = ship.verify("--trail", "trail.jsonl")
    assert (found["sealed"], found["audit_head"]) == ("passed", "passed")
    assert ship.verify("--trail", "before.jsonl", code=1)["sealed"] == "failed"
    trail = (greenroom.folder / "trail.jsonl").read_text()
    greenroom.write("edited.jsonl", trail.replace('"owner"', '"other"', 1))
    assert ship.verify("--trail", "edited.jsonl", code=1)["audit_head"] == "failed"
    ship.file.write_text(ship.file.read_text() + "\n")
    reseal(ship.file)
    assert ship.verify("--trail", "trail.jsonl", code=1)["sealed"] == "failed"


def test_the_store_says_what_has_changed_since(ship, greenroom):
    ship.save()
    ship.report("--policy", greenroom.write("new.yaml", ASK_BIG))
    assert set(ship.verify("--current").values()) == {"passed"}
    greenroom("policy", "apply", "-f", "new.yaml")
    ship.verify("--current")
    greenroom("policy", "ask", "shop.mail")
    ship.says("Another.")
    found = ship.verify()
    assert (found["policy"], found["revision"]) == ("changed", "changed")
    ship.verify("--current", code=1)
    (store,) = (greenroom.folder / ".greenroom").glob("*.db")
    with closing(sqlite3.connect(store)) as database, database:
        triggers = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        for (name,) in database.execute(triggers).fetchall():
            database.execute(f"DROP TRIGGER {name}")
        database.execute("UPDATE audit SET actor = 'other' WHERE number = 1")
    assert ship.verify(code=1)["audit_head"] == "failed"


def test_a_command_is_recorded_without_secrets_addresses_or_folders(greenroom):
    words = {
        str(greenroom.folder / "a/b"): "a/b",
        "--out=/elsewhere/someone/runs": "--out=.../runs",
        "../../up": ".../up",
        "C:\\Users\\someone\\x.json": ".../x.json",
        "--url=http://inner.example/v1": "--url=ADDRESS",
        "with-made-up-0000-key": "REDACTED",
        "--model": "--model",
        "openai-chat:gpt-4o": "openai-chat:gpt-4o",
    }
    assert list(public_words(list(words), {"A_KEY": "made-up-0000-key"})) == list(words.values())
