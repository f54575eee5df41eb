"""Every file of the plugin loads. None of its Python is imported."""

import shlex
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.app.runs.checking import PluginCheck, check_plugin
from greenroom.core.errors import PluginError


def check(examination: Examination) -> Iterator[Finding]:
    context = examination.context
    try:
        check_plugin(context, PluginCheck())
    except PluginError as error:
        for one in error.diagnostics:
            fix = examination.commands.here("plugin", "check")
            if one.place:
                file = one.place.file if context.is_edge else str(context.root / one.place.file)
                line = f"+{one.place.line} " if one.place.line else ""
                fix = f"${{EDITOR:-vi}} {line}{shlex.quote(file)}"
            yield Finding("file_invalid", "error", str(one), fix)
