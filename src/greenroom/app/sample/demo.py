"""The operation that sets up the sample plugin with its synthetic traces."""

import json
from datetime import UTC, datetime
from pathlib import Path

from greenroom.app.context import Context
from greenroom.app.ingest.importing import import_files
from greenroom.app.ingest.sending import LocalSink
from greenroom.app.sample import sample_files, sample_traces
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError

TRACES = "synthetic-traces.jsonl"


def make_folder(folder: Path) -> None:
    """An earlier demo is used again; a folder with anything else in it is left alone."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        is_free = (folder / TRACES).exists() or not any(folder.iterdir())
    except OSError as error:
        raise GreenroomError.of("demo", str(error.strerror), at=Place(str(folder))) from None
    if not is_free:
        fix = "name a new one: `greenroom demo FOLDER`"
        raise GreenroomError.of("demo", "this folder is not empty", fix, Place(str(folder)))


def set_up_demo(context: Context) -> None:
    """Writes the files that are missing, so that what a user changed or kept stays."""
    folder = context.folder
    if not (folder.root / TRACES).exists():
        records = sample_traces(end=datetime.fromtimestamp(context.now() // 10**9, UTC))
        folder.write_text(TRACES, "".join(json.dumps(record) + "\n" for record in records))
    for name, text in sample_files().items():
        if not (folder.root / name).exists():
            folder.write_text(name, text)
    import_files(context, [str(folder.root / TRACES)], LocalSink(context))
