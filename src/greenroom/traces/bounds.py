"""Refuses a job that is past a limit."""

from gc import get_referents

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Record
from greenroom.core.limits import Limits, setting
from greenroom.core.message import Json
from greenroom.traces.json_cursor import too_deep


def check_bounds(record: Record, limits: Limits) -> None:
    if len(record.job.steps) > limits.steps:
        raise BadRecordError(
            f"it has more than {limits.steps:,} steps; {setting('steps')} raises that"
        )
    content = record.content
    free_form = [step.input for step in content.steps if step.input is not None]
    free_form += [tool.parameters for tool in content.tools]
    for message in content.messages:
        if message.attachments:
            free_form += message.attachments
    if _is_deeper(free_form, limits.nesting):
        raise BadRecordError(too_deep(limits))


def _is_deeper(values: list[Json], levels: int) -> bool:
    for _ in range(levels):
        values = get_referents(*values)  # what the lists and objects hold, with no loop in Python
        if not values:
            return False
    return any(type(value) in (dict, list) for value in values)
