import gc
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings

from greenroom.connectors.tools import worker_process
from tests.command import Greenroom
from tests.forked_tools import Nursery
from tests.forking import preload_sdks
from tests.services import POSTGRES_VARIABLE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell's background command ignores Ctrl-C, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# As the command sets it. With Python's own threshold, much of a run is spent collecting.
gc.set_threshold(200_000)

pytest_plugins = ["tests.server_fixtures"]

SHARED = Path(__file__).resolve().parents[2] / "shared"

# Slow is a test that needs a browser, PostgreSQL or Temporal, or that spends seconds on starting
# other programs, on generated cases or on public data. Outside these paths it carries the mark.
SLOW = (
    "tests/connectors/gate/",
    "tests/connectors/harness/",
    "tests/runtime/test_durability.py",
    "tests/stress/",
    "tests/studio/",
    "tests/test_examples.py",
)


def pytest_ignore_collect(collection_path, config):
    """The quick suite need not import the slow one's SDKs."""
    is_slow = any(collection_path == config.rootpath / path for path in SLOW)
    return True if is_slow and config.option.markexpr == "not slow" else None


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    has_servers = POSTGRES_VARIABLE in os.environ or os.environ.get("CI") == "true"
    for item in items:
        needs_servers = item.nodeid.startswith("tests/cluster/")
        if needs_servers and not has_servers:
            item.add_marker(pytest.mark.skip("needs the servers that `make test-cluster` starts"))
        elif needs_servers or item.nodeid.startswith(SLOW) or "browser" in item.fixturenames:
            item.add_marker("slow")


def pytest_collection_finish(session):
    if any(item.get_closest_marker("slow") for item in session.items):
        preload_sdks()
    gc.freeze()  # what was imported stays


@pytest.fixture(scope="session")
def shared():
    """The folder of public traces and worked examples beside the checkout."""
    if not SHARED.is_dir():
        reason = "needs the public data in ../shared"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return SHARED


@pytest.fixture(autouse=True)
def _clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("GREENROOM_"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def _nursery():
    with closing(Nursery()) as nursery:
        yield nursery


@pytest.fixture(autouse=True)
def _forked_tools(request, monkeypatch, _nursery):
    test = request.node
    if not (test.get_closest_marker("slow") or test.nodeid.startswith("tests/connectors/")):
        monkeypatch.setattr(worker_process, "start_process", _nursery.start_process)


@pytest.fixture
def greenroom(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Greenroom(tmp_path)


@pytest.fixture(scope="session")
def airline(shared):
    return shared / "data/traces/tau-bench/gpt-4o-airline.json"


@pytest.fixture
def no_keys(monkeypatch):
    """Whatever the developer has set, no real provider is within reach."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
