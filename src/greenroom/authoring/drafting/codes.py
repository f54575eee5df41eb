"""The closed sets that reports and variants name, and the versions that a report is tied to."""

from typing import Literal, TypeAlias, get_args

PROMPT_VERSION = "flow-author.v1"  # raise it with any change to what a model is sent
READINESS_VERSION = "readiness.v1"  # and this with any change to the issues or their order

Family: TypeAlias = Literal[
    "unsafe_brief",  # a heuristic stopped the brief
    "seed_error",  # no draft could be made
    "missing_operation",
    "missing_credential",
    "missing_detail",
    "build_error",
]
IssueCode: TypeAlias = Literal[
    "missing_goal",
    "missing_operation",
    "missing_credential",
    "missing_argument",
    "unplaced_value",
    "missing_condition",
    "missing_bound",
    "missing_detail",
]
ISSUE_CODES: tuple[IssueCode, ...] = get_args(IssueCode)  # the most pressing first


def family_of(code: IssueCode) -> Family:
    if code in ("missing_goal", "missing_operation"):
        return "missing_operation"
    return "missing_credential" if code == "missing_credential" else "missing_detail"
