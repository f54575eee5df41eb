import sqlite3

from hypothesis import given
from hypothesis import strategies as st

from greenroom.app.plugins.diffing import changed_lines
from tests.app.revisions.release import commit
from tests.command import Greenroom
from tests.edge import RunningEdge
from tests.support import chat


def test_the_same_files_are_one_revision_wherever_they_come_from(release, greenroom):
    first = release.save("-m", "First")
    assert greenroom.json("plugin", "save")["status"] == "unchanged"
    made = commit(greenroom.folder)
    release.says("Two.")
    second = release.save()
    assert release.save("--git", "HEAD") == first
    log = release.log()
    rows = [(one["revision"], one["message"], one["git"]) for one in log["revisions"]]
    source = {"commit": made, "folder": "", "web": None}
    assert rows == [(first, None, source), (second, None, None), (first, "First", None)]
    assert (log["draft"], log["head"], log["installed"]) == (second, first, None)
    assert "The draft differs from the head" in greenroom("plugin", "log").stdout


def test_an_empty_folder_is_not_saved(greenroom):
    assert "none of a plugin's files" in greenroom("plugin", "install", code=2).stderr
    assert "No revision is saved yet" in greenroom("plugin", "log").stdout
    assert "no revision is saved" in greenroom("plugin", "diff", code=2).stderr
    assert list(greenroom.folder.iterdir()) == []


def test_a_diff_goes_from_what_is_installed_to_the_draft(release, greenroom):
    greenroom.write("README.md", "one\ntwo\n")
    greenroom.write("map.yaml", "capabilities: []\n")
    first = release.install()["revision"]
    greenroom.write("README.md", "one\n2\x1b[2J")
    greenroom.write("plugin.yaml", "name: shop\n")
    (greenroom.folder / "map.yaml").unlink()
    second = release.save()
    found = greenroom.json("plugin", "diff")
    assert [(one["path"], one["status"], one["lines"]) for one in found["files"]] == [
        ("README.md", "changed", ["@@ -1,2 +1,2 @@", " one", "-two", "+2\x1b[2J", NO_NEWLINE]),
        ("map.yaml", "removed", ["@@ -1 +0,0 @@", "-capabilities: []"]),
        ("plugin.yaml", "added", ["@@ -0,0 +1 @@", "+name: shop"]),
    ]
    assert greenroom.json("plugin", "diff", first[:6], second.upper())["files"] == found["files"]
    assert "\x1b" not in greenroom("plugin", "diff").stdout
    assert "Nothing changed" in greenroom("plugin", "diff", "head").stdout
    assert "no revision '%'" in greenroom("plugin", "diff", "%", code=2).stderr
    assert "save --git REF" in greenroom("plugin", "diff", "HEAD~1", code=2).stderr
    assert "'README.md'?" in greenroom("plugin", "diff", "--file", "README", code=2).stderr


NO_NEWLINE = "\\ No newline at end of file"
LINES = st.lists(st.sampled_from(["a", "b", "c", "@@ x", "", "\f"]), max_size=14)


@given(LINES, LINES, LINES, LINES)
def test_a_diff_applied_to_the_old_text_gives_the_new(start, was, now, end):
    old, new = start + was + end, start + now + end
    made, at = [], 0
    for line in changed_lines(*("".join(f"{one}\n" for one in text) for text in (old, new))):
        if line.startswith("@@"):
            first, _, length = line.split()[1][1:].partition(",")
            upto = int(first) - (length != "0")
            made, at = made + old[at:upto], upto
        elif line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        made += [line[1:]] if line[0] in " +" else []
    assert made + old[at:] == new


def keep_a_job(greenroom):
    greenroom.load(chat(("shop.lookup", {"order": "A"}, "quince"), request="quince", id="j"))
    greenroom("keep", "j", "--yes", "--no-verify")


def test_kept_cases_and_recordings_need_content(release, greenroom, tokens, edge):
    release.save()
    keep_a_job(greenroom)
    greenroom.write("evals/cases/own.yaml", "{id: own, input: Written by hand}")
    greenroom.write("evals/cases/broken.yaml", "quince: [")
    withheld = edge.call("plugin.diff", tokens["admin"])
    assert "quince" not in str(withheld)
    shown = [one["path"] for one in withheld["files"] if not one["withheld"]]
    assert shown == ["evals/cases/own.yaml"]
    looks = len(release.audited("content.view"))
    assert "quince" in str(edge.call("plugin.diff", tokens["reader"]))
    assert len(release.audited("content.view")) == looks + 1

    greenroom.write("evals/cases/broken.yaml", "{id: b, quince: 1}")
    assert "quince" not in str(edge.call("plugin.install", tokens["admin"]))
    assert "quince" in str(edge.call("plugin.install", tokens["chief"]))


def test_erasing_a_job_takes_its_kept_cases_out_of_every_revision(release, greenroom):
    release.says("Hi.")
    keep_a_job(greenroom)
    revision = release.install("--override", "Not recorded yet")["revision"]
    greenroom("job", "erase", "j", "--yes")
    (file,) = (greenroom.folder / ".greenroom").glob("*.db")
    assert "quince" not in str(sqlite3.connect(file).execute("SELECT * FROM blobs").fetchall())
    assert b"quince" not in file.read_bytes()
    assert release.reply() == "Hi."
    assert "was erased with a job" in str(release.checks(revision, code=1)["files"])
    assert release.checks("--override", "The folder has it still")["files"]["outcome"] == "passed"


def test_the_commands_work_through_an_edge(
    release, greenroom, tokens, monkeypatch, tmp_path_factory
):
    release.says("One.")
    with RunningEdge(greenroom.folder) as edge:
        monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
        monkeypatch.setenv("GREENROOM_URL", edge.url)
        monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
        first = release.install()["revision"]
        release.says("Two.")
        assert (release.reply(), "+" in Greenroom(elsewhere)("plugin", "diff").stdout) == (
            "One.",
            True,
        )
        release.install()
        assert release.reply() == "Two."
        assert greenroom.json("plugin", "rollback")["revision"] == first
        assert (release.reply(), release.log()["installs"][0]["by"]) == ("One.", "admin")
