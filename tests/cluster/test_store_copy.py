import hashlib
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine

from greenroom.app.custody import moving
from greenroom.store import copying, migrate
from greenroom.store.schema import metadata
from tests.command import EXECUTABLE
from tests.databases import execute
from tests.edge import RunningEdge, eventually
from tests.runtime.shop import Shop, refund
from tests.server.otlp import request, span
from tests.support import chat

STORE = Path(".greenroom/default.db")
ODD = "nul \0, \1\1, quote ', back\\slash, \U0001f600 and é"
SCHEMAS = "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'greenroom%' ORDER BY 1"
READINGS = (
    ("job", "list"),
    ("job", "show", "odd"),
    ("approval", "list"),
    ("policy", "show"),
    ("plugin", "log"),
    ("token", "list"),
    ("user", "list", "--tenant", "other-team"),
)


@pytest.fixture
def shop(greenroom):
    """Two tenants. The first has traffic, a policy, a revision and a job that waits."""
    shop = Shop(greenroom)
    shop.agent(model="scripted", script=[{"turns": [{"say": "Hello."}]}])
    greenroom.load(chat(("pay", {"amount": 0.1}, ODD), request=ODD, id="odd", subject=ODD))
    greenroom("policy", "refuse", "shop.mail")
    shop.run_flow(("note", {"text": "first"}), refund())
    greenroom("plugin", "save")
    greenroom("coverage")
    greenroom("user", "add", "lead", "--role", "admin", "--tenant", "other-team")
    return shop


def files():
    return {
        file.name: hashlib.sha256(file.read_bytes()).digest()
        for file in STORE.parent.iterdir()
        if file.is_file()
    }


def sql(*statements, file=STORE):
    with closing(sqlite3.connect(file)) as store, store:
        return [store.execute(one).fetchall() for one in statements][-1]


def test_a_team_moves_and_goes_on_where_it_was(shop, greenroom, tokens, postgres_url, monkeypatch):
    before = [greenroom.json(*words) for words in READINGS]
    head, untouched = greenroom.json("audit", "verify")["head"], files()
    monkeypatch.setenv("GREENROOM_DB", postgres_url)
    copied = greenroom.json("store", "copy")
    assert files() == untouched
    assert (copied["ok"], [t["tenant"] for t in copied["tenants"]]) == (
        True,
        ["default", "other-team"],
    )
    assert {one["table"]: one["rows"] for one in copied["tenants"][0]["tables"]} == {
        name: sql(f"SELECT count(*) FROM {name}")[0][0] for name in metadata.tables
    }
    assert (
        copied["tenants"][0]["audit"]["head"] == greenroom.json("audit", "verify")["head"] == head
    )
    STORE.parent.rename("old")
    assert [greenroom.json(*words) for words in READINGS] == before

    with RunningEdge(greenroom.folder, GREENROOM_DB=postgres_url) as edge:
        edge.send("POST", "/v1/traces", tokens["sender"], json=request(span(1, 2, "a")))
        edge.call("approval.approve", tokens["chief"], id=shop.pending[0]["id"])
        eventually(
            lambda: edge.call("job.list", tokens["viewer"], status="completed")["total"] == 3
        )
    assert shop.ledger == ["note first", "refund 50"]
    greenroom("coverage")  # adds a row that the server numbers
    assert greenroom.json("audit", "verify", "--head", head)["ok"]


def test_there_and_back_gives_the_same_rows(shop, greenroom, postgres_url, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH_BYTES", 500)
    there = greenroom.json("store", "copy", postgres_url)
    said = greenroom("store", "copy", "sqlite:///back/jobs.db", "--from", postgres_url).stdout
    assert "other-team is copied" in said and there["tenants"][0]["audit"]["head"] in said
    assert sorted(one.name for one in Path("back").iterdir()) == ["jobs.db", "jobs.other-team.db"]
    for table in metadata.tables:
        query = f"SELECT * FROM {table}"
        assert sorted(sql(query, file="back/jobs.db"), key=str) == sorted(sql(query), key=str)


def test_a_target_that_holds_data_is_refused_before_anything_is_copied(
    shop, greenroom, postgres_url
):
    greenroom("store", "copy", postgres_url, "--tenant", "other-team")
    execute(postgres_url, """INSERT INTO "greenroom_other-team".teams VALUES ('theirs')""")
    said = greenroom("store", "copy", postgres_url, code=2).output
    assert "greenroom_other-team) holds data already" in said
    assert execute(postgres_url, SCHEMAS) == [("greenroom_other-team",)]


def test_killed_half_way_it_leaves_whole_tenants_and_goes_on(shop, greenroom, postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as blocker:  # the second tenant's schema must wait for it
        blocker.execute('CREATE SCHEMA "greenroom_other-team"')
        process = subprocess.Popen([EXECUTABLE, "store", "copy", postgres_url])
        eventually(lambda: execute(postgres_url, SCHEMAS))
        process.kill()
        process.wait()
        blocker.rollback()
    assert execute(postgres_url, SCHEMAS) == [("greenroom_default",)]
    copied = greenroom.json("store", "copy", postgres_url)
    assert [one["was_there"] for one in copied["tenants"]] == [True, False]
    assert "holds data already" in greenroom("store", "copy", postgres_url, code=2).output


@pytest.mark.parametrize("back", [False, True])
def test_a_row_that_arrives_changed_undoes_the_tenant(
    shop, greenroom, postgres_url, monkeypatch, back
):
    insert = copying.insert_rows

    def garble(connection, table, rows):
        changed = (
            [(name, "admin", *rest) for name, _, *rest in rows] if table.name == "users" else rows
        )
        insert(connection, table, changed)

    greenroom("user", "add", "guest", "--role", "viewer")
    monkeypatch.setattr(copying, "insert_rows", garble)
    said = greenroom("store", "copy", "sqlite:///back/jobs.db" if back else postgres_url, code=2)
    assert "the table users reads back differently" in said.output
    assert (execute(postgres_url, SCHEMAS), list(Path("back").glob("*"))) == ([], [])


def test_a_write_meanwhile_is_left_out_whole_and_told(shop, greenroom, postgres_url, monkeypatch):
    copy_table, head = moving.copy_table, greenroom.json("audit", "verify")["head"]

    def copy_and_write(source, target, table):
        if table.name == "contents" and not sql("SELECT * FROM users"):
            adding = [EXECUTABLE, "user", "add", "late", "--role", "viewer"]
            subprocess.run(adding, check=True, capture_output=True)
        return copy_table(source, target, table)

    monkeypatch.setattr(moving, "copy_table", copy_and_write)
    copied = greenroom.json("store", "copy", postgres_url, code=1)
    assert [one["source_changed"] for one in copied["tenants"]] == [True, False]
    assert [one["code"] for one in copied["warnings"]] == ["source-changed"]
    assert copied["tenants"][0]["audit"]["head"] == head
    assert execute(postgres_url, "SELECT name FROM greenroom_default.users") == []


def test_a_broken_chain_is_copied_as_it_is_and_told(shop, greenroom, postgres_url):
    sql("DROP TRIGGER audit_no_update", "UPDATE audit SET actor = 'someone' WHERE number = 2")
    assert "entry 2 was changed" in greenroom("store", "copy", postgres_url, code=1).stderr


def test_an_older_store_is_upgraded_on_the_way_and_stays_as_it_was(
    shop, greenroom, postgres_url, monkeypatch
):
    STORE.rename("new.db")
    engine = create_engine(f"sqlite:///{STORE}")
    with engine.begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option(
            "script_location", str(Path(migrate.__file__).with_name("migrations"))
        )
        command.upgrade(config, "0005")
    engine.dispose()
    for table in metadata.tables:
        if columns := ", ".join(f'"{one[1]}"' for one in sql(f"PRAGMA table_info({table})")):
            sql("ATTACH 'new.db' AS new", f"INSERT INTO {table} SELECT {columns} FROM new.{table}")
    untouched = files()
    greenroom("store", "copy", postgres_url)
    assert files() == untouched
    monkeypatch.setenv("GREENROOM_DB", postgres_url)
    shop.answer("approve")
    assert shop.ledger == ["note first", "refund 50"]


def test_what_cannot_be_copied_is_named(shop, greenroom, postgres_url):
    def refusal(*words):
        return greenroom("store", "copy", *words, code=2).output

    assert "no database to copy to" in refusal()
    assert "not the URL of a database" in refusal("jobs.db")
    assert "no store at" in refusal(postgres_url, "--tenant", "typo")
    assert "both the source and the target" in refusal(f"sqlite:///{STORE}")
    lost = postgres_url.replace("@", ":hunter2@") + "x"
    assert "createdb" in refusal(lost) and "hunter2" not in refusal(lost)
    sql(f"UPDATE runs SET holder = 'a 1 elsewhere', due_at = {time.time_ns() + 10**12}")
    assert "is running 1 job" in refusal(postgres_url)
    sql("UPDATE alembic_version SET version_num = '9999'")
    assert "newer Greenroom" in refusal(postgres_url)
    STORE.write_text("not a database" * 100)
    assert "not a database" in refusal(postgres_url)
    assert execute(postgres_url, SCHEMAS) == []
