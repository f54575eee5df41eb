"""Where the debugger's Open and Re-run from here lead, for a job or one of its steps."""

import re
from typing import NamedTuple

from greenroom.app.jobs.detail import JobDetail
from greenroom.app.jobs.sources import AgentFile, JobSource
from greenroom.app.jobs.steps import StepDetail
from greenroom.core.job import StepKind
from greenroom.server.studio.rendering import url

_KEYS = {
    StepKind.MODEL: ("instructions", "script", "model"),
    StepKind.TOOL: ("tools",),
    StepKind.HOOK: ("hooks",),
    StepKind.QUESTION: ("questions",),
    StepKind.HARNESS: ("harness",),
}
_ROUNDS = re.compile(r"\[\d+\]")


class Opening(NamedTuple):
    address: str
    place: str
    is_repository: bool


class Start(NamedTuple):
    job: str
    agent: str


class StepSources:
    def __init__(self, job: JobDetail, source: JobSource) -> None:
        self._job, self.source = job, source

    def opening(self, step: StepDetail | None = None) -> Opening | None:
        source, own = self.source, step if step and step.kind is not StepKind.CHILD else None
        name = step and (step.agent if own else step.name)
        found = source.agents.get(name or self._job.agent or "")
        if found is None:
            return None
        line = _line_of(own, found) if own else None
        place = f"{found.file}:{line}" if line else found.file
        if source.git and (address := source.git.address_of(found.file, line)):
            return Opening(address, place, True)
        address = url("/studio/workspace", file=found.file, revision=source.revision, line=line)
        return Opening(address, place, False)

    def start(self, step: StepDetail | None = None) -> Start | None:
        """The job that the step started or ran in, if the bench can run its agent."""
        job, seen = self._job, set[int]()  # an imported trace's steps can be each other's parents
        while step and not (step.child or step.kind is StepKind.CHILD):
            if step.parent is None or step.parent in seen:
                step = None
            else:
                seen.add(step.parent)
                step = job.steps[step.parent]
        if step is None:
            job_id, agent = job.id, job.agent
        else:
            job_id = step.child or ""  # it is stored once its parent has waited or ended
            agent = next((child.agent for child in job.children if child.id == job_id), step.name)
        return Start(job_id, agent) if job_id and agent and agent in self.source.runnable else None


def _line_of(step: StepDetail, found: AgentFile) -> int | None:
    if found.steps:
        named = re.split(r"[.:#]", _ROUNDS.sub("", (step.key or "").rpartition("/")[2]))
        return next((found.steps[one] for one in reversed(named) if one in found.steps), None)
    return next((found.keys[key] for key in _KEYS.get(step.kind, ()) if key in found.keys), None)
