"""A real PostgreSQL server that asks for a password, and offers TLS."""

import shutil
from contextlib import closing

import pytest

from tests.cluster.tls_front import issue
from tests.databases import execute
from tests.services import POSTGRES_VARIABLE, Postgres, free_port, shared_server

RULES = "host all greenroom 127.0.0.1/32 trust\nhost all app 127.0.0.1/32 scram-sha-256\n"


@pytest.fixture(scope="module")
def guarded():
    shared_server(POSTGRES_VARIABLE)
    with closing(Postgres()) as server:
        execute(server.start().url, "CREATE ROLE app LOGIN SUPERUSER PASSWORD 'hunter2'")
        server.stop()
        data = server.folder / "data"
        issue(data, "server", issue(server.folder, "ca"))
        issue(server.folder, "stranger")
        (data / "server.key").chmod(0o600)
        shutil.chown(data / "server.key", data.stat().st_uid)
        (data / "pg_hba.conf").write_text(RULES)
        with (data / "postgresql.conf").open("a") as settings:
            print("ssl = on\nssl_cert_file = 'server.pem'", file=settings)
        yield server.start()


@pytest.fixture
def listing(greenroom, guarded, monkeypatch):
    """What `job list` says at a URL."""

    def said(url, code):
        places = {"at": f"127.0.0.1:{guarded.port}", "closed": f"127.0.0.1:{free_port()}"}
        places["checked"] = f"sslmode=verify-full&sslrootcert={guarded.folder}"
        monkeypatch.setenv("GREENROOM_DB", "postgresql://" + url.format(**places))
        return greenroom("job", "list", code=code).output

    return said


def test_a_password_and_a_checked_certificate_let_it_in(listing):
    assert "cannot use" not in listing("app:hunter2@{at}/postgres?{checked}/ca.pem", code=0)


@pytest.mark.parametrize(
    ("url", "fix"),
    [
        ("app:hunter22@{at}/postgres", "check the user and the password"),
        ("app@{at}/postgres", "check the user and the password"),
        ("app:hunter22@{at},{closed}/postgres", "check the user and the password"),
        ("app:hunter2@{at}/passwords", "make the database first"),
        ("other:hunter2@{at}/postgres", "in the server's pg_hba.conf"),
        ("app:hunter2@{at}/postgres?{checked}/missing.pem", "authority as `sslrootcert`"),
        ("app:hunter2@{at}/postgres?{checked}/stranger.pem", "check `sslmode` and `sslrootcert`"),
        (
            "app:hunter2@{at}/postgres?host=other.test&hostaddr=127.0.0.1&{checked}/ca.pem",
            "as the server's certificate names it",
        ),
    ],
)
def test_each_refusal_gets_its_own_fix(listing, url, fix):
    said = listing(url, code=2)
    assert fix in said and "hunter2" not in said
