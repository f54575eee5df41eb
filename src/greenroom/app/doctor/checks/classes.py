"""No function's class is still a guess."""

import dataclasses
from collections.abc import Iterator

from msgspec.structs import replace

from greenroom.app.catalog.reading import CatalogQuery, list_functions
from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.figures import count


def check(examination: Examination) -> Iterator[Finding]:
    context = examination.context
    # Names and classes are all that it needs, and a look at content would be audited.
    blind = dataclasses.replace(context, person=replace(context.person, content=False))
    if examination.unopened:
        examination.left_out.append("Functions that only traces hold were not looked at.")
    for row in list_functions(blind, CatalogQuery(guessed=True)).functions:
        kind = row.function_class.value
        fix = examination.commands.confirm_class(row.name, "--class", kind)
        called = f" ({count(row.calls, 'call')})" if row.calls else ""
        if row.guessed:
            message = f"{row.name}{called} is only guessed to be {kind}. Confirm or correct that."
            yield Finding("class_guessed", "warning", message, fix)
        elif doubt := row.doubt:
            message = f"{row.name}{called} may not be {kind}: {doubt.reason}. Check that."
            fix = examination.commands.confirm_class(row.name, "--class", doubt.suggested.value)
            yield Finding("class_doubtful", "warning", message, fix)
