"""No other account can open the store, and so own it."""

import shlex
import stat
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding, files_of_store

# To enter its folder, and to use the file.
_AUDIENCES = ((stat.S_IXGRP, stat.S_IRWXG), (stat.S_IXOTH, stat.S_IRWXO))


def check(examination: Examination) -> Iterator[Finding]:
    file = examination.store_file
    if file is None and examination.location:
        examination.left_out.append("The store is no file: PostgreSQL's roles say who may open it.")
    if file is None:
        return
    files, folder = files_of_store(file), file.resolve().parent.stat().st_mode
    modes = [one.stat().st_mode for one in files]
    if any(folder & enters and mode & uses for enters, uses in _AUDIENCES for mode in modes):
        message = f"Other accounts can open {file}, which holds content and webhooks' secrets."
        fix = f"chmod go= {shlex.quote(str(file))}*"
        yield Finding("store_exposed", "warning", message, fix)
