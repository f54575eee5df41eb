"""The types of failure that a job can be flagged with."""

import re
from enum import StrEnum

from msgspec import Struct


class FailureType(StrEnum):
    JOB_ERROR = "job_error"
    TOOL_ERROR = "tool_error"
    ESCALATION = "escalation"
    LOOP = "loop"
    LOW_SCORE = "low_score"
    MULTI_INTENT = "multi_intent"
    UNMATCHED_REQUEST = "unmatched_request"
    PROMPT_INJECTION = "prompt_injection"


# These are inferred, and can be wrong. The others are read from the trace or from map.yaml.
HEURISTICS = frozenset(
    {
        FailureType.LOOP,
        FailureType.MULTI_INTENT,
        FailureType.UNMATCHED_REQUEST,
        FailureType.PROMPT_INJECTION,
    }
)


class Flag(Struct, frozen=True):
    """One failure type on one job. The evidence may quote content."""

    type: str  # a FailureType, or a name that a user gave
    evidence: str
    heuristic: bool = False
    step: int | None = None
    by_user: bool = False  # a person marked the job, or defined the flag


def is_flag_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w-]{0,59}", name) is not None


FLAG_NAME_FIX = "use up to 60 letters, digits, '-' and '_', as in wrong_amount"
