"""Trace files that stand in for the store, for the length of one command."""

from greenroom.app.context import Context
from greenroom.app.ingest.importing import import_files
from greenroom.app.ingest.sending import LocalSink
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.store.files.trace_files import can_be_read_again

_SKIPS_SHOWN = 5


def load_files(context: Context) -> None:
    result = import_files(context, context.files, LocalSink(context), columns=context.columns)
    skipped = [(f"{one.where}: {one.reason}", Place(one.file)) for one in result.skipped]
    if not result.read_anything:
        raise GreenroomError(*(Diagnostic("unreadable", *one) for one in skipped[:_SKIPS_SHOWN]))
    notes, context.skipped = context.warnings, result.skipped
    notes += [warning("skipped", f"skipped {text}", at) for text, at in skipped[:_SKIPS_SHOWN]]
    if result.skipped_total > _SKIPS_SHOWN:
        notes.append(warning("skipped", f"{count(result.skipped_total, 'record')} skipped in all"))
    notes += [warning("import", text) for text in result.warnings]
    if not all(map(can_be_read_again, context.files)):
        fix = "import the traces before you run the commands that are offered"
        notes.append(warning("piped", "a pipe cannot be read a second time", fix=fix))
    if result.not_jobs:
        text = f"left out {count(result.not_jobs, 'trace')} with no agent, model or tool span"
        notes.append(warning("not-jobs", text))
