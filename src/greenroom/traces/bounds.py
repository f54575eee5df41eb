"""Refuses a job that is past a limit."""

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
    for _ in range(levels + 1):
        nested = [value for value in values if type(value) is dict or type(value) is list]
        if not nested:
            return False
        values = []
        for value in nested:
            values += value.values() if type(value) is dict else value
    return True
