"""A node of a later release takes up workflows by replaying what an earlier one did.

The histories came from a real server, with scripted activities. Never record them anew: a change
to a workflow's commands needs `workflow.patched`, and a history of its own beside these.
"""

import asyncio
from pathlib import Path

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner
from temporalio.workflow import NondeterminismError

from greenroom.connectors.temporal.client import _runtime
from greenroom.node import job_workflow, table

HISTORIES = Path(__file__).with_name("histories")


def replay(name):
    history = WorkflowHistory.from_json(name, (HISTORIES / f"{name}.json").read_text())
    replayer = Replayer(
        workflows=table.WORKFLOWS,
        workflow_runner=UnsandboxedWorkflowRunner(),
        build_id="greenroom",
        runtime=_runtime(),
    )
    return asyncio.run(replayer.replay_workflow(history, raise_on_replay_failure=False))


@pytest.mark.parametrize("name", ["job-continues", "job-ends", "lent"])
def test_a_recorded_history_replays(name):
    assert replay(name).replay_failure is None


def test_a_change_to_the_order_of_commands_is_noticed(monkeypatch):
    monkeypatch.setattr(job_workflow, "LOOKS_IN_A_RUN", job_workflow.LOOKS_IN_A_RUN + 1)
    assert isinstance(replay("job-continues").replay_failure, NondeterminismError)
