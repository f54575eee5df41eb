import gzip
import io
import random
import zipfile

from tests.support import chat, jsonl
from tests.traces.test_tables import CALLS, rows_of, workbook

TICKETS = "Ticket,Op,request,amount\n7,refund,Refund it,12.5\n8,lookup,Where is it?,\n"
COLUMNS = ("--column", "job=Ticket", "--column", "tool=Op")


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def paths(greenroom):
    return {job["id"]: job["path"] for job in greenroom.json("job", "list")["jobs"]}


def test_a_table_imported_again_changes_nothing_in_whichever_form(greenroom):
    assert greenroom.json("import", greenroom.write("in/calls.csv", CALLS))["imported"] == 3
    greenroom.write("in/calls.xlsx", workbook(Calls=rows_of(CALLS)))
    greenroom.write("in/~$calls.xlsx", b"a lock")
    greenroom.write("in/calls.zip", zipped({"calls.csv": CALLS}))
    again = greenroom.json("import", "in")
    assert (again["imported"], again["updated"], again["duplicates"]) == (0, 0, 9)


def test_more_rows_complete_a_job_and_other_rows_do_not_replace_it(greenroom):
    greenroom("import", "-", input="job,tool\n1,a\n")
    assert greenroom.json("import", "-", input="job,tool\n1,a\n1,b\n")["updated"] == 1
    other = greenroom.json("import", "-", input="job,tool\n1,c\n", code=2)
    assert "belongs to another job" in other["skipped"][0]["reason"]
    assert paths(greenroom) == {"1": ["a", "b"]}


def test_named_columns_are_repeated_in_the_commands_that_a_report_offers(greenroom):
    file = greenroom.write("tickets.csv", TICKETS)
    report = greenroom("coverage", file, *COLUMNS).stdout
    offered = next(line for line in report.splitlines() if "greenroom keep" in line)
    greenroom.run_printed(offered[offered.index("greenroom keep") :], "--yes")
    assert greenroom.score(file, *COLUMNS) > 0


def test_a_mistaken_column_option_is_refused(greenroom):
    file = greenroom.write("tickets.csv", TICKETS)
    assert "did you mean 'tool'" in greenroom("import", file, "--column", "tol=Op", code=2).stderr
    assert "none is named" in greenroom("coverage", *COLUMNS, code=2).stderr


def test_the_members_of_a_zip_are_read_and_named(greenroom):
    archive = zipped(
        {
            "logs/": "",
            "logs/a.jsonl.gz": gzip.compress(jsonl(chat("a", id="a"))),
            "logs/b.xlsx": workbook(Calls=[["job", "tool"], ["b", "b"]]),
            "logs/bad.json": "{oops",
            "logs/inner.zip": zipped({}),
            "logs/notes.md": "# Notes",
            "__MACOSX/logs/._a.jsonl.gz": b"\0\5\26\7",
        }
    )
    result = greenroom.json("import", greenroom.write("all.zip", archive), code=1)
    skipped = [one["file"] for one in result["skipped"]]
    assert skipped == ["all.zip/logs/bad.json", "all.zip/logs/inner.zip"]
    assert "1 file in folders or archives, such as all.zip/logs/notes.md" in result["warnings"][0]
    assert paths(greenroom) == {"a": ["a"], "b": ["b"]}
    assert greenroom.json("import", "-", input=archive, code=1)["duplicates"] == 2


def test_a_damaged_zip_gives_its_jobs_or_a_message(greenroom):
    chance = random.Random(1)
    archive = zipped({"a.jsonl": jsonl(chat("a", id="a")), "calls.csv": CALLS})
    for _ in range(40):
        damaged = bytearray(archive)
        damaged[chance.randrange(len(damaged))] ^= 1 << chance.randrange(8)
        greenroom.write("in/damaged.zip", bytes(damaged))
        greenroom.write("in/sound.csv", "job,tool\nj,a\n")
        greenroom.write("in/cut.zip", archive[:-30])
        skipped = greenroom.json("import", "in", code=1)["skipped"]
        assert skipped[0]["reason"].endswith("is damaged or cut off")
