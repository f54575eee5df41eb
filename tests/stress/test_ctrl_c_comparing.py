"""Ctrl-C while a comparison waits for its scripted model."""

import json
import signal
from contextlib import ExitStack

import pytest

from tests.edge import RunningEdge, eventually
from tests.evals.comparing.shop import Counter
from tests.forking import Forked
from tests.provider import Hang, Provider
from tests.runtime.shop import MODEL
from tests.support import chat

ON_TRAFFIC = f"compare --traffic 1 --model {MODEL} --baseline-model {MODEL}"


@pytest.fixture
def shop(greenroom, monkeypatch):
    """Its draft differs from what is saved, and its model never answers."""
    with Provider(lambda _: Hang()) as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        shop = Counter(greenroom, provider)
        greenroom.load(chat("shop.lookup", agent="support"))
        greenroom("plugin", "install", "--override", "nothing is recorded")
        shop.agent(instructions="Be brief.")
        yield shop


def interrupted(command, shop, log):
    log.touch()
    process = Forked([*command.split(), "--json"], log=log)
    try:
        eventually(lambda: shop.provider.requests or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        process.wait(90)
    finally:
        process.kill()
        printed, _ = process.communicate()
    assert (process.returncode, "Traceback" in log.read_text()) == (130, False), log.read_text()
    return printed


@pytest.mark.parametrize("on_an_edge", [False, True], ids=["here", "on-an-edge"])
@pytest.mark.parametrize(
    ("command", "partial"), [("compare", "stopped"), (ON_TRAFFIC, True)], ids=["cases", "traffic"]
)
def test_it_prints_what_it_has_and_exits_with_130(
    command, partial, on_an_edge, shop, greenroom, tokens, tmp_path_factory, monkeypatch
):
    with ExitStack() as stack:
        if on_an_edge:
            edge = stack.enter_context(RunningEdge(greenroom.folder))
            monkeypatch.setenv("GREENROOM_URL", edge.url)
            monkeypatch.setenv("GREENROOM_TOKEN", tokens["chief"])
        report = json.loads(interrupted(command, shop, tmp_path_factory.mktemp("log") / "log"))
        assert report["partial"] == partial
        if command == "compare":
            assert greenroom.json("compare", "--show", report["id"], code=2) == report


@pytest.mark.parametrize("command", ["release check", "plugin install --override anyway"])
def test_a_command_that_compares_goes_no_further(command, shop, greenroom, tmp_path_factory):
    installs = greenroom.json("plugin", "log")["installs"]
    assert interrupted(f"{command} --compare", shop, tmp_path_factory.mktemp("log") / "log") == ""
    assert greenroom.json("plugin", "log")["installs"] == installs
    assert greenroom.json("release", "list")["releases"] == []
