"""When a case covers a path.

A case with a check covers path P when
- its `from.path` equals P; or
- it expects functions, all are in P, and the rest of P only reads; or
- P is empty, it expects none, and it was not kept from a job that called any.
"""

from typing import NamedTuple

from greenroom.coverage.agent_map import AgentMap, Path
from greenroom.spec.case import Case


class Claim(NamedTuple):
    """What one case says about paths, in the catalog's names."""

    target: str | None
    expected: Path
    kept_path: Path | None
    kept_from_calls: bool


def claim_of(case: Case, agent_map: AgentMap, job_called_any: bool = False) -> Claim:
    """`job_called_any` is what the store knows of the job that the case was kept from."""
    written = case.kept_from.path if case.kept_from else None
    kept_path = None if written is None else agent_map.path(written)
    expected = agent_map.path(case.expected_functions)
    return Claim(case.target, expected, kept_path, bool(written) or job_called_any)


def covers(claim: Claim, agent: str | None, path: Path, agent_map: AgentMap) -> bool:
    if not counts_for(claim.target, agent):
        return False
    if claim.kept_path == path:
        return True
    if claim.expected:
        rest = path - claim.expected
        return claim.expected <= path and not any(map(agent_map.catalog.changes, rest))
    return not path and not claim.kept_from_calls


def counts_for(target: str | None, agent: str | None) -> bool:
    """A case that names no agent counts for all, and any case for a trace that names none."""
    return target is None or agent is None or target == agent
