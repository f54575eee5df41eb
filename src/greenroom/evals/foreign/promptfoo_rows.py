"""promptfoo's tests as rows: variables, and assertions in `__expected` columns."""

import re

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.tables.table import Row, Table

KNOWN = ("__expected", "__expected1", "__expected2", "__description")

_EXPECTED = re.compile(
    r"(?P<type>[a-z0-9-]+(?::(?:tool|step|goal)-[a-z-]+)?)(?:\((?P<threshold>[\d.]+)\))?"
)
# Any other start of a cell is part of a text that the output must equal.
_TYPES = re.compile(
    r"""(not-)?(i?contains(-\w+)?|is-[a-z-]+|context-\w+|model-graded-\w+|trajectory:.+|trace-.+
    |\w+-rubric|\w+-relevance|perplexity(-score)?|similar|equals|regex|starts-with|tool-call-f1
    |javascript|python|ruby|webhook|cost|latency|levenshtein|rouge-n|bleu|gleu|meteor|classifier
    |factuality|finish-reason|g-eval|guardrails|moderation|pi|skill-used|word-count)""",
    re.VERBOSE,
)
_SHORT_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_THRESHOLD = re.compile(r"__config:__expected(\d{0,4}):threshold")


def holds(table: Table) -> bool:
    return any(name.lower().startswith("__expected") for name in table.header)


def as_test(table: Table, row: Row) -> dict[str, Json]:
    """The test as a config would hold it."""
    if row.problem:
        raise BadRecordError(row.problem)
    cells = {name: row.cell(column) for column, name in enumerate(table.header) if name}
    special = {name.lower(): cell for name, cell in cells.items() if name[:2] == "__" and cell}
    expected = (
        row.cell(column)
        for column, name in enumerate(table.header)
        if name.lower().startswith("__expected")
    )
    assertions = [_assertion(cell) for cell in expected if cell]
    for name, cell in special.items():
        if (config := _THRESHOLD.fullmatch(name)) and 0 < int(config[1] or 1) <= len(assertions):
            assertions[int(config[1] or 1) - 1]["threshold"] = _number(cell)
    return {
        "description": special.get("__description"),
        "vars": {name: cell for name, cell in cells.items() if not name.startswith("__")},
        "assert": assertions,
        "threshold": special.get("__threshold"),
        "options": {"prefix": special.get("__prefix"), "suffix": special.get("__suffix")},
    }


def _assertion(cell: str) -> dict[str, Json]:
    start = _EXPECTED.match(cell)
    if start and cell[start.end() : start.end() + 1] in ("", ":"):
        kind = _SHORT_NAMES.get(start["type"], start["type"])
        if _TYPES.fullmatch(kind):
            value, threshold = cell[start.end() + 1 :].strip() or None, start["threshold"]
            return {"type": kind, "value": value, "threshold": threshold and _number(threshold)}
    return {"type": "equals", "value": cell}


def _number(cell: str) -> float | str:
    return float(cell.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d*)?|\.\d+", cell) else cell
