"""A node's side of a loan, in this process and without Temporal."""

import asyncio
import gc
import time
import weakref

import msgspec
import pytest

from greenroom.app.lending.borrower import Borrower, RefusedError
from greenroom.app.lending.folders import folders_of, new_folder, root_with
from greenroom.app.lending.lending import Receipt
from greenroom.app.lending.operations import Held, end_loan
from greenroom.app.lending.terms import ForTests, LentVersion, RunCase, Terms
from greenroom.app.opening import open_context
from greenroom.app.runs.holders import Post
from greenroom.app.testing.testing import Way
from greenroom.core.durations import HOUR
from greenroom.core.errors import NotFoundError
from greenroom.store import loans

FILES = {
    "agents/a.yaml": "{model: scripted, script: [turns: [say: Hello there]]}",
    "evals/cases/hi.yaml": "{id: hi, input: Hi, checks: [contains: Hello]}",
}


@pytest.fixture
def context(greenroom):
    with open_context(greenroom.folder) as opened:
        yield opened


def lend(context, tools="none", files=FILES, life=HOUR, attempts=0):
    terms = Terms(ForTests(Way("live", tools)), [LentVersion("draft", "shop", files)], tools)
    with context.store(create=True).writing() as connection:
        standing = loans.Standing("dev", "secret", time.time_ns() + life, b"{}")
        loans.add_loan(connection, "loan-1", standing, msgspec.json.encode(terms))
        loans.add_tasks(connection, "loan-1", {1: msgspec.json.encode(RunCase("hi"))})
        for _ in range(attempts):
            loans.take_task(connection, "loan-1", 1)


def answer(context):
    with context.store().reading() as connection:
        return msgspec.json.decode(loans.answers_of(connection, "loan-1").get(1, b"null"))


def node_of(context, pool, takes_drafts=True):
    return Borrower(context.tenant, Post("node", pool, HOUR, 1, takes_drafts), {})


def done_by(context, pool, **more):
    asyncio.run(node_of(context, pool, **more).do("loan-1", 1))
    return answer(context)


def test_a_node_refuses_a_loan_to_another_pool_or_any_if_it_takes_no_drafts(context):
    lend(context, tools="all")
    with pytest.raises(RefusedError):
        done_by(context, "prod")
    with pytest.raises(RefusedError):
        done_by(context, "dev", takes_drafts=False)
    assert answer(context) is None
    assert done_by(context, "dev")["value"]["result"]["outcome"] == "passed"


def test_a_loan_past_its_end_is_not_run_and_the_next_command_deletes_it(context, greenroom):
    lend(context, life=-1)
    assert done_by(context, "dev") is None
    greenroom("job", "list")
    stored = b"".join(file.read_bytes() for file in (greenroom.folder / ".greenroom").rglob("*.*"))
    assert (b"loan.expire" in stored, b"Hello there" in stored) == (True, False)


def test_only_its_owner_ends_a_loan_and_the_node_then_forgets_the_draft(context):
    lend(context)

    async def borrow_and_end():
        node = node_of(context, "dev")
        await node.do("loan-1", 1)
        kept, ended = weakref.ref(node.held["loan-1"]), node.held["loan-1"].ended
        with pytest.raises(NotFoundError):
            end_loan(context, Held(receipt=Receipt("loan-1", "gü€ss")))
        end_loan(context, Held(receipt=Receipt("loan-1", "secret")))
        await asyncio.wait_for(ended, 60)
        return node, kept

    node, kept = asyncio.run(borrow_and_end())
    gc.collect()
    assert (node.held, kept()) == ({}, None)


def test_a_node_that_was_given_up_cannot_answer_for_its_successor(context):
    lend(context, attempts=2)
    with context.store().writing() as connection:
        loans.answer_task(connection, "loan-1", 1, 1, b'"late"')
    assert done_by(context, "dev")["value"]["result"]["outcome"] == "passed"


def test_a_task_that_keeps_killing_nodes_is_given_up(context):
    lend(context, attempts=3)
    assert done_by(context, "dev") == {"problem": ["lost", "its node was lost 3 times"]}


def test_four_eyes_that_begins_during_a_loan_stops_its_live_tools(context, greenroom):
    lend(context, tools="all")
    greenroom("policy", "set", "--four-eyes", "on")
    assert "under four eyes" in done_by(context, "dev")["problem"][1]


def test_lent_files_are_written_only_inside_their_folder(context, tmp_path, monkeypatch):
    lend(context)
    (tmp_path / "disk").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "disk"))
    spare = new_folder(context.tenant, "loan-1")
    names = ["server.py", "../shared.json", str(tmp_path / "disk/whole"), "evals/cases/a.yaml"]
    assert root_with(context.tenant, dict.fromkeys(names, "text"), spare) == spare
    written = [file for file in (tmp_path / "disk").rglob("*") if file.is_file()]
    assert (written, folders_of(context.tenant)) == ([spare / "server.py"], {spare: "loan-1"})
