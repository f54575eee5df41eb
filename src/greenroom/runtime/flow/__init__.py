"""Runs a flow on a job's durable steps."""

from greenroom.core.message import Json
from greenroom.runtime.doing import Doing
from greenroom.runtime.flow.interpreter import Interpreter, Noting
from greenroom.spec.flow import Flow


async def run_flow(flow: Flow, given: Json, doing: Doing, noting: Noting | None = None) -> Json:
    """The flow's answer. Raises `JobFailedError`, whose text names the step.

    `noting` is told each way that a decision goes, and again when the job resumes.
    """
    return await Interpreter(flow, doing, noting).run(given)
