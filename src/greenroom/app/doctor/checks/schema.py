"""The store is Greenroom's, of this version, and has all its tables."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding, damaged
from greenroom.store.health import missing_parts


def check(examination: Examination) -> Iterator[Finding]:
    if examination.unopened:
        yield examination.unopened
    elif location := examination.location:
        with examination.reading() as connection:
            missing = missing_parts(connection)
        if missing:
            yield damaged(location, f"{location} lacks {', '.join(missing)}")
    else:
        examination.left_out.append("There is no store yet.")
