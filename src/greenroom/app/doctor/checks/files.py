"""Every file of the plugin loads. None of its Python is imported."""

import shlex
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.app.plugins.checking import PluginCheck, check_plugin
from greenroom.app.testing.stages import policy_for_tests
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError, PluginError


def check(examination: Examination) -> Iterator[Finding]:
    context = examination.context
    problems: list[Diagnostic] = []
    try:
        check_plugin(context, PluginCheck())
    except PluginError as error:
        problems += error.diagnostics
    try:
        policy_for_tests(context)
    except GreenroomError as error:
        problems += error.diagnostics
    for one in dict.fromkeys(problems):
        fix = examination.commands.here("plugin", "check")
        if one.place:
            file = one.place.file if context.is_edge else str(context.root / one.place.file)
            line = f"+{one.place.line} " if one.place.line else ""
            fix = f"${{EDITOR:-vi}} {line}{shlex.quote(file)}"
        yield Finding("file_invalid", "error", str(one), fix)
