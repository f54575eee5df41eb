import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from greenroom.app.doctor.checks import audit_chain, integrity
from greenroom.app.doctor.table import CHECKS
from greenroom.app.notifications import courier, sending
from greenroom.store import health
from tests.command import EXECUTABLE
from tests.runtime.shop import CODE, TOOLS, refund
from tests.support import chat

STORE = Path(".greenroom/default.db")
pytestmark = pytest.mark.usefixtures("no_keys")


@pytest.fixture
def shop(shop):
    shop.agent(model="scripted", script=[{"turns": [{"say": "Hello."}]}])
    return shop


def doctor(greenroom, *options, code=0):
    return greenroom.json("doctor", *options, code=code)


def findings(greenroom, *options, code=0):
    found = doctor(greenroom, *options, code=code)["findings"]
    return [one for one in found if one["code"] != "store_owner"]


def codes(greenroom, *options, code=0):
    return [one["code"] for one in findings(greenroom, *options, code=code)]


def mend(greenroom, *expected, code=0):
    """These are found, and after their own fixes nothing is."""
    found = findings(greenroom, code=code)
    assert [one["code"] for one in found] == list(expected)
    for fix in (one["fix"] for one in found):
        if fix.startswith("greenroom "):
            greenroom.run_printed(fix)
        else:
            subprocess.run(fix, shell=True, check=True)
    assert findings(greenroom, "--strict") == []
    return found


def unmade(found):
    return {c["name"]: c["notes"][0] for c in found["checks"] if c["status"] == "not_checked"}


def sql(*statements):
    with closing(sqlite3.connect(STORE)) as store, store:
        return [store.execute(one).fetchall() for one in statements][-1]


def test_in_an_empty_folder_it_makes_every_check_and_no_file(greenroom):
    found = doctor(greenroom, "--strict")
    assert [one["name"] for one in found["checks"]] == [check.name for check in CHECKS]
    assert [(one["code"], one["severity"]) for one in found["findings"]] == [
        ("store_owner", "note")
    ]
    assert list(greenroom.folder.iterdir()) == []


def test_it_runs_no_code_sends_nothing_and_changes_nothing(shop, greenroom, hook):
    greenroom.write("shop.py", f"open('imported', 'w')\n{CODE}")
    greenroom("notify", "add", "ops", hook.url)
    greenroom("policy", "refuse", "shop.mail", "--expires", "1h")
    hook.wait_for(1)
    sql("DELETE FROM told_ends", "UPDATE deliveries SET status = 'pending', due_at = 1")
    before = STORE.read_bytes()
    assert codes(greenroom) == ["tool_rule_expiring"]
    assert (STORE.read_bytes() == before, len(hook.received)) == (True, 1)
    assert not Path("imported").exists()


def test_warnings_fail_only_a_strict_run(greenroom):
    greenroom.load(chat(("get_order", {}, "ok")))
    assert "1 warning." in greenroom("doctor").stdout
    greenroom("doctor", "--strict", code=1)
    (guess,) = mend(greenroom, "class_guessed")
    assert guess["fix"] == "greenroom catalog confirm get_order --class read"


def test_lint_warnings_and_ends(greenroom, later):
    greenroom("policy", "refuse", "a.*", "--id", "far", "--expires", "180h")
    greenroom("policy", "refuse", "b.*", "--id", "gone", "--expires", "1h")
    greenroom("policy", "allow", "c.*")
    greenroom("policy", "refuse", "c.d", "--id", "behind")
    assert codes(greenroom) == ["hidden", "tool_rule_expiring"]
    assert findings(greenroom)[0]["message"].startswith("behind (Refuse c.d) never decides")
    later(13)
    found = mend(greenroom, "hidden", "tool_rule_expiring", "tool_rule_expired")
    assert [one["message"].split()[0] for one in found[1:]] == ["far", "gone"]


def test_recordings_that_are_missing_stale_or_unreadable(shop, greenroom):
    shop.flow(("note", {"text": "a"}))
    done = [{"status": "completed"}]
    greenroom.cases(
        {"id": "flowing", "flow": "flow", "checks": done},
        {"id": "hello", "agent": "support", "input": "Hi", "checks": done},
    )
    mend(greenroom, "recording_missing")
    greenroom("test", "--record", "hello")
    shop.agent(model="scripted", script=[{"turns": [{"say": "Hello."}]}], instructions="Be brief.")
    (stale,) = mend(greenroom, "recording_stale")
    assert stale["message"] == "hello is stale: the instructions differ."
    greenroom.write("evals/cassettes/hello.json", "{")
    mend(greenroom, "recording_invalid", code=1)


def test_credentials_are_named_and_never_shown(shop, greenroom, monkeypatch):
    shop.agent()
    server = "{mcp: {url: CRM_URL, credentials: {bearer: CRM_TOKEN}, headers: {X-Org: CRM_ORG}}}"
    greenroom.write("tools.yaml", TOOLS.replace("sources: {", f"sources: {{crm: {server}, "))
    monkeypatch.setenv("CRM_ORG", "quince")
    wanted = ["OPENAI_API_KEY", "CRM_URL", "CRM_TOKEN"]
    assert [one["fix"] for one in findings(greenroom)] == [
        f"export {name}='<its value>'" for name in wanted
    ]
    assert "quince" not in greenroom("doctor").output
    for name in wanted:
        monkeypatch.setenv(name, "set")
    assert findings(greenroom) == []


def test_a_broken_plugin_is_named_and_the_store_is_still_checked(greenroom):
    greenroom("policy", "refuse", "a", "--expires", "1h")
    greenroom.write("tools.yaml", "functions:\n  a: {class: raed}\n")
    found = doctor(greenroom, code=1)
    assert set(unmade(found).values()) == {"The plugin's files do not load."}
    assert codes(greenroom, code=1) == ["file_invalid", "tool_rule_expiring"]
    assert found["findings"][0]["fix"] == "${EDITOR:-vi} +2 tools.yaml"
    greenroom.write("tools.yaml", "")
    greenroom.write("evals/policy.yaml", "rulse: []")
    assert findings(greenroom, code=1)[0]["fix"] == "${EDITOR:-vi} +1 evals/policy.yaml"


@pytest.mark.parametrize("spoiled", [slice(0, 100), slice(200, 10**6), slice(3 * 16384, 10**6)])
def test_a_damaged_store_is_found_and_set_aside(greenroom, spoiled):
    greenroom.load(chat(request="Hello"))
    data = bytearray(STORE.read_bytes())
    data[spoiled] = b"\xff" * len(data[spoiled])
    STORE.write_bytes(data)
    assert "lint" in unmade(doctor(greenroom, code=1))
    mend(greenroom, "store_damaged", code=1)
    assert Path(".greenroom/damaged/default.db").read_bytes() == data


def test_a_large_stores_large_tables_are_read_only_on_request(greenroom, monkeypatch):
    greenroom.load(*(chat(request=f"Hello {number} " * 2000) for number in range(9)))
    monkeypatch.setattr(integrity, "WHOLE_UP_TO", 0)
    monkeypatch.setattr(health, "_LARGE_ROWS", 5)
    with STORE.open("r+b") as file:
        ((last,),) = sql("SELECT max(pageno) FROM dbstat WHERE name = 'contents'")
        file.seek((last - 1) * 16384)
        file.write(b"\xff" * 16)
    (checked,) = (one for one in doctor(greenroom)["checks"] if one["name"] == "integrity")
    assert "contents" in checked["notes"][0]
    assert codes(greenroom, "--thorough", code=1) == ["store_damaged"]


@pytest.mark.parametrize(
    ("statement", "found", "code"),
    [
        ("UPDATE alembic_version SET version_num = '0001'", "store_older", 0),
        ("UPDATE alembic_version SET version_num = '9999'", "store_newer", 1),
        ("DROP TABLE alembic_version", "store_foreign", 1),
        ("DROP TABLE notification_rules", "store_damaged", 1),
    ],
)
def test_another_schema_is_reported_and_left_as_it_is(greenroom, statement, found, code):
    greenroom("policy", "refuse", "a")
    sql(statement)
    before = STORE.read_bytes()
    assert codes(greenroom, code=code) == [found]
    assert "deliveries" in unmade(doctor(greenroom, "--strict", code=1))
    assert STORE.read_bytes() == before


def test_a_changed_audit_entry_is_found_among_the_latest_or_on_request(greenroom, monkeypatch):
    for name in "abcde":
        greenroom("policy", "refuse", name)
    sql("DROP TRIGGER audit_no_update", "UPDATE audit SET actor = 'other' WHERE number = 2")
    (broken,) = findings(greenroom, code=1)
    assert "entry 2 was changed" in broken["message"]
    greenroom.run_printed(broken["fix"])
    monkeypatch.setattr(audit_chain, "LATEST", 2)
    assert (codes(greenroom), codes(greenroom, "--thorough", code=1)) == ([], ["audit_broken"])
    sql("UPDATE audit SET actor = 'other' WHERE number = 4")
    assert "entry 4 was changed" in findings(greenroom, code=1)[0]["message"]


def test_a_store_that_others_can_open(greenroom):
    greenroom("policy", "refuse", "a")
    STORE.chmod(0o644)
    assert codes(greenroom) == []  # its folder keeps them out
    STORE.parent.chmod(0o755)
    mend(greenroom, "store_exposed")


def test_a_store_that_may_not_be_written(greenroom, monkeypatch):
    def access(path, mode):  # by the owner's bits, which the real one ignores for root
        return Path(path).exists() and Path(path).stat().st_mode >> 6 & mode == mode

    greenroom("policy", "refuse", "a")
    monkeypatch.setattr(os, "access", access)
    STORE.chmod(0o400)
    mend(greenroom, "store_forbidden", code=1)


def test_a_class_that_the_functions_name_speaks_against(greenroom):
    greenroom.write("tools.yaml", "sources: {files: {listing: files.json}}")
    greenroom.write("files.json", '[{"name": "delete_all", "annotations": {"readOnlyHint": true}}]')
    (doubtful,) = mend(greenroom, "class_doubtful")
    assert "files.delete_all may not be read: its name suggests a change" in doubtful["message"]
    assert greenroom.json("policy", "check", "files.delete_all")["decision"] == "ask"


@pytest.mark.slow
def test_a_job_whose_process_lacked_its_tools(shop, greenroom):
    greenroom.write("shop.py", f"assert not __import__('os').path.exists('broken')\n{CODE}")
    job = shop.run_flow(refund())["id"]
    greenroom.write("broken", "")
    subprocess.run([EXECUTABLE, "approval", "approve", shop.pending[0]["id"]], capture_output=True)
    Path("broken").unlink()
    (blocked,) = mend(greenroom, "job_blocked")
    assert (job in blocked["message"], shop.ledger) == (True, ["refund 50"])


def test_a_disk_that_is_nearly_full(greenroom, monkeypatch):
    greenroom("policy", "refuse", "a")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10 * 2**20))
    (low,) = findings(greenroom, code=1)
    assert (low["code"], "10 MB free" in low["message"]) == ("disk_low", True)
    greenroom.run_printed(low["fix"])


def test_spans_that_were_set_aside_are_counted_and_not_quoted(greenroom):
    greenroom("policy", "refuse", "a")
    why = "quince is too large; GREENROOM_MAX_STEPS raises that"
    sql(*(f"INSERT INTO inbox VALUES ({number}, 'one', 0, '{why}', x'00')" for number in (1, 2)))
    (aside,) = findings(greenroom)
    assert "spans of 1 trace " in aside["message"]
    assert "Raise GREENROOM_MAX_STEPS," in aside["message"]
    assert "quince" not in str(aside)


def test_a_job_whose_deadline_nothing_keeps(shop, greenroom, later):
    shop.run_flow(refund())
    assert codes(greenroom) == []
    later(25)
    mend(greenroom, "jobs_stuck")


@pytest.mark.parametrize(
    ("status", "pauses", "found"),
    [
        (404, (), "delivery_failed"),
        (410, (), "webhook_disabled"),
        (500, (10**15,), "delivery_late"),
    ],
)
def test_notifications_that_did_not_arrive(greenroom, hook, monkeypatch, status, pauses, found):
    monkeypatch.setattr(courier, "PARTING_SECONDS", 60)
    monkeypatch.setattr(sending, "PAUSES", pauses or (0,))
    hook.answers = [status] * (2 if status == 404 else 1)
    greenroom("notify", "add", "ops", hook.url)
    greenroom("policy", "refuse", "a", "--id", "soon", "--expires", "1h")
    greenroom("policy", "remove", "soon")
    sql(f"UPDATE deliveries SET created_at = created_at - {11 * 60 * 10**9}")
    mend(greenroom, found)


def test_four_eyes_without_admins_and_a_pending_change(greenroom):
    greenroom("policy", "apply", "-f", greenroom.write("policy.yaml", "four_eyes: true"))
    for _ in range(2):
        (short,) = findings(greenroom)
        assert short["code"] == "too_few_admins"
        greenroom.run_printed(short["fix"])
    change = greenroom.json("policy", "allow", "*")["change"]
    (pending,) = findings(greenroom)
    assert pending["code"] == "change_pending"
    assert change in greenroom.run_printed(pending["fix"]).stdout


def test_a_newer_revision_than_the_installed_one(shop, greenroom):
    greenroom("plugin", "install")
    shop.flow(("lookup", {"order": "A-1"}))
    assert codes(greenroom) == []
    greenroom("plugin", "save")
    mend(greenroom, "revision_not_installed")


def test_it_says_which_checks_a_role_may_not_make(greenroom, tokens, edge, monkeypatch):
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["viewer"])
    here = unmade(doctor(greenroom))
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    assert unmade(doctor(greenroom, "--strict", code=1)) == here
    assert here["lint"] == "It needs the `governance.read` permission."
    assert here["integrity"] == "It needs the admin role."
    assert "needs the admin role" in greenroom("doctor", "--thorough", code=2).stderr
