"""What only a store on a server has: its URL, schemas, connections and locks."""

import os
import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from greenroom.core.errors import GreenroomError
from greenroom.store import inbox, migrate
from greenroom.store.database import stop_appends
from greenroom.store.location import locate
from greenroom.store.postgres import tables
from greenroom.store.schema import metadata
from greenroom.store.settings import jobs_version, note_jobs_changed
from tests.databases import execute, new_database
from tests.edge import RunningEdge
from tests.runtime.shop import Shop
from tests.runtime.test_durability import until
from tests.server.otlp import request, span
from tests.services import free_port
from tests.support import chat, jsonl

WAITING = (
    "SELECT pid FROM pg_locks JOIN pg_database ON database = pg_database.oid "
    "WHERE NOT granted AND datname = current_database()"
)


def opened(url, tenant="default"):
    return closing(locate(Path(), tenant, url).open())


def test_the_migrations_make_the_schema_that_a_new_store_has(postgres_url):
    def indexes(connection):
        found = "SELECT replace(indexdef, schemaname, '') FROM pg_indexes"
        ours = "schemaname = current_schema AND tablename != 'alembic_version'"
        return sorted(connection.exec_driver_sql(f"{found} WHERE {ours}"))

    with opened(postgres_url) as store, store.writing() as connection:
        new = indexes(connection)
        connection.exec_driver_sql("CREATE SCHEMA migrated; SET LOCAL search_path = migrated")
        migrate.upgrade(connection, "test")
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        tables.adapt_new_tables(connection)
        assert indexes(connection) == new


def test_each_tenant_has_a_schema_and_asking_makes_none(on_postgres, postgres_url, monkeypatch):
    assert on_postgres.json("job", "list")["total"] == 0
    assert on_postgres.json("tenant", "list") == {"tenants": []}
    on_postgres.load(chat("pay"))
    on_postgres("tenant", "add", "a-b")
    for scheme in ("postgres", "postgresql+psycopg"):
        monkeypatch.setenv("GREENROOM_DB", postgres_url.replace("postgresql", scheme, 1))
        assert on_postgres.json("tenant", "list") == {"tenants": ["a-b", "default"]}
    counts = (
        'SELECT count(*), (SELECT count(*) FROM "greenroom_a-b".jobs) FROM greenroom_default.jobs'
    )
    assert execute(postgres_url, counts) == [(1, 0)]
    assert not (on_postgres.folder / ".greenroom").exists()


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("u:hunter2@{closed}/db", "check that the server runs"),
        ("u@{closed}/db?password=hunter2", "check that the server runs"),
        ("greenroom:hunter2@{open}/nothing", "make the database first"),
        ("nobody:hunter2@{open}/postgres", "check the user"),
        ("u:x@hunter2@{closed}/db", "write @ as %40"),
        ("u:hunter2/x@{closed}/db", "write @ as %40"),
        ("u:hunter2%zz@{closed}/db", "write @ as %40"),
        ("{closed}?password=hunter2@{closed}", "write @ as %40"),
        ("127.0.0.1:hunter2/db", "cannot be read"),
        ("u:hunter2@{closed}/db?pool_size=none", "from 2 to 1,000"),
        ("u:hunter2@{closed}/db?sslmode=perhaps", "check the options"),
        ("u:hunter2@{open}/db?sslmode=require", "turn on `ssl` in the server"),
    ],
)
def test_a_bad_url_gets_its_fix_and_never_its_password(
    greenroom, shared_address, monkeypatch, url, said
):
    places = {"open": shared_address, "closed": f"127.0.0.1:{free_port()}"}
    monkeypatch.setenv("GREENROOM_DB", f"postgresql://{url.format(**places)}")
    output = greenroom("job", "list", code=2).output
    assert said in output and "hunter2" not in output


@pytest.fixture(scope="module")
def shared_address():
    with new_database() as url:
        return url.rpartition("@")[2].partition("/")[0]


def test_a_role_needs_only_a_schema_of_its_own_and_is_kept_out_of_others(
    on_postgres, postgres_url, monkeypatch
):
    on_postgres("tenant", "add", "other")
    role = postgres_url.rpartition("/")[2]
    execute(postgres_url, f"CREATE ROLE {role} LOGIN")
    try:
        monkeypatch.setenv("GREENROOM_DB", f"postgresql://{role}@{postgres_url.partition('@')[2]}")
        assert "granted CREATE" in on_postgres("user", "add", "a", "--role", "admin", code=2).output
        execute(postgres_url, f"CREATE SCHEMA greenroom_default AUTHORIZATION {role}")
        assert on_postgres.load(chat("pay"))["imported"] == 1
        assert on_postgres.json("tenant", "list") == {"tenants": ["default"]}
        assert "permission denied" in on_postgres("job", "list", "--tenant", "other", code=2).output
    finally:
        execute(postgres_url, f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


def test_a_database_that_cannot_hold_a_store_is_refused(postgres_url):
    execute(postgres_url, "CREATE SCHEMA greenroom_x; CREATE TABLE greenroom_x.bills (total int)")
    with pytest.raises(GreenroomError, match="another program's database"):
        opened(postgres_url, "x")
    latin = new_database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with latin as url, pytest.raises(GreenroomError, match="has the encoding LATIN1"):
        opened(url)


def test_without_the_extra_it_says_how_to_install_it(greenroom, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.setenv("GREENROOM_DB", "postgresql://127.0.0.1/db")
    assert "pip install 'greenroom[cluster]'" in greenroom("job", "list", code=2).output


def test_doctor_says_what_it_cannot_check_and_a_server_that_is_away(on_postgres, monkeypatch):
    on_postgres.load(chat())
    checks = on_postgres.json("doctor", "--strict")["checks"]
    noted = {one["name"] for one in checks if "PostgreSQL" in str(one["notes"])}
    assert noted == {"integrity", "disk", "permissions"}
    monkeypatch.setenv("GREENROOM_DB", f"postgresql://u:hunter2@127.0.0.1:{free_port()}/db")
    found = on_postgres.json("doctor", code=1)
    assert "store_unreachable" in [one["code"] for one in found["findings"]]
    assert "hunter2" not in str(found)


def test_a_tool_gets_nothing_that_opens_the_store(on_postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    shop = Shop(on_postgres)
    code = "import os\ndef lookup():\n    return [n for n in os.environ if n in NAMES]\n"
    names = ["GREENROOM_DB", "PGPASSWORD", "PATH"]
    on_postgres.write("shop.py", f"{code}NAMES = {names}\n")
    tools = "sources: {shop: {python: shop.py}}\nfunctions: {shop.lookup: {class: read}}\n"
    on_postgres.write("tools.yaml", tools)
    assert shop.run_flow("lookup")["answer"] == ["PATH"]


def test_an_id_too_long_for_an_index_is_named_and_holds_up_no_other(on_postgres, postgres_url):
    long = random.Random(1).randbytes(3000).hex()
    on_postgres.write("t.jsonl", jsonl(chat(id=long), chat(id="short")))
    done = on_postgres.json("import", "t.jsonl", code=1)
    assert done["imported"] == 1 and "1,000 bytes" in done["skipped"][0]["reason"]
    token = on_postgres.json("token", "add", "owner")["token"]
    spans = [span(trace, 2, "pay", **{"greenroom.subject": "u"}) for trace in (1, 2)]
    with RunningEdge(on_postgres.folder, GREENROOM_DB=postgres_url) as edge:
        sent = request(spans[0] | {"traceId": long}, spans[1])
        assert edge.send("POST", "/v1/traces", token, json=sent).is_success
    assert on_postgres.json("job", "list")["total"] == 2
    erased = on_postgres("job", "erase", "--subject", "u", "--yes")
    assert "Erased 1 job" in erased.output and "until vacuum" in erased.output
    assert execute(postgres_url, "SELECT count(*) FROM greenroom_default.inbox") == [(0,)]


def test_all_tenants_share_a_bounded_pool_even_if_each_thread_nests(postgres_url):
    def work(store):
        for _ in range(5):
            with store.reading(), store.writing() as connection:
                note_jobs_changed(connection)
                peers = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
                seen.append(connection.exec_driver_sql(peers).scalar())

    seen = []
    with ExitStack() as stack:
        stores = [stack.enter_context(opened(f"{postgres_url}?pool_size=4", t)) for t in "abc"]
        with ThreadPoolExecutor(15) as threads:
            list(threads.map(work, stores * 5))
        for store in stores:
            with store.reading() as connection:
                assert jobs_version(connection) == 25
    assert max(seen) <= 5  # with one that is just closing


def test_spans_are_taken_beside_the_writer_but_not_beside_an_erasure(postgres_url):
    def append():
        with store.appending() as connection:
            inbox.add_to_inbox(connection, 1, [("a", b"")])

    with opened(postgres_url) as store:
        with store.writing() as connection:
            append()
            stop_appends(connection)
            (held := threading.Thread(target=append)).start()
            until(lambda: execute(postgres_url, WAITING))
            assert len(inbox.oldest_waiting(connection, 100)) == 1
        held.join()
        with store.reading() as connection:
            assert len(inbox.oldest_waiting(connection, 100)) == 2


PAUSING = """
import os, pathlib, signal, sys
from greenroom.core.errors import UnavailableError
from greenroom.store.location import locate
from greenroom.store.settings import write_setting

def pause():
    os.kill(os.getpid(), signal.SIGSTOP)

store = locate(pathlib.Path(), "default", sys.argv[1]).open()
try:
    with store.writing() as connection:
        write_setting(connection, "jobs_version", "100")
        if sys.argv[2] == "between statements":
            pause()
        else:
            with connection.connection.cursor().copy("COPY teams FROM STDIN"):
                pause()
except UnavailableError:
    sys.exit(7)
"""


@pytest.mark.parametrize("moment", ["between statements", "in a COPY"])
def test_a_paused_writer_loses_its_turn_and_its_write(postgres_url, moment):
    url = f"{postgres_url}?stall_seconds=2"
    with opened(postgres_url):
        pass
    with subprocess.Popen([sys.executable, "-c", PAUSING, url, moment]) as paused:
        try:
            assert os.WIFSTOPPED(os.waitpid(paused.pid, os.WUNTRACED)[1])
            with opened(url) as store, store.writing() as connection:
                note_jobs_changed(connection)
        finally:
            paused.send_signal(signal.SIGCONT)
    assert paused.returncode == 7
    with opened(postgres_url) as store, store.reading() as connection:
        assert jobs_version(connection) == 1
