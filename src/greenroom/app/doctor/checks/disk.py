"""The store has room to grow. Without it the gate cannot record, and no call runs."""

import shutil
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.limits import MB
from greenroom.store.settings import read_setting

LITTLE, TOO_LITTLE = 500 * MB, 50 * MB
_DAYS_TO_KEEP = 90


def check(examination: Examination) -> Iterator[Finding]:
    file = examination.store_file
    if file is None and examination.location:
        examination.left_out.append("PostgreSQL does not tell its clients how full its disk is.")
    if file is None or (free := shutil.disk_usage(file.parent).free) >= LITTLE:
        return
    with examination.reading() as connection:
        kept = read_setting(connection, "retention_days")
    days = min(max(int(kept) // 2, 1), _DAYS_TO_KEEP) if kept else _DAYS_TO_KEEP
    message = (
        f"The store's disk has {free // MB:,} MB free. Free some, or have jobs erased after "
        f"{days} days so that their room is used again."
    )
    fix = examination.commands.here("retention", "set", str(days))
    yield Finding("disk_low", "error" if free < TOO_LITTLE else "warning", message, fix)
