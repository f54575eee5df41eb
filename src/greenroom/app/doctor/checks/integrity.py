"""SQLite finds the store's pages sound."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding, damaged
from greenroom.core.errors import UnavailableError
from greenroom.store.health import first_damage, large_tables

WHOLE_UP_TO = 256 * 2**20  # bytes


def check(examination: Examination) -> Iterator[Finding]:
    location = examination.location
    if location is None:
        return
    if (file := location.file) is None:
        examination.left_out.append("PostgreSQL's pages are for `pg_amcheck` to check.")
        return
    is_whole = examination.thorough or file.stat().st_size <= WHOLE_UP_TO
    try:
        with examination.reading() as connection:
            unread = [] if is_whole else large_tables(connection)
            damage = first_damage(connection, leaving_out=unread)
    except UnavailableError as error:
        unread, damage = [], error.diagnostics[0].message
    if damage:
        yield damaged(location, f"{file} is damaged ({damage})")
    if unread:
        said = f"The large tables ({', '.join(unread)}) are read only with `--thorough`."
        examination.left_out.append(said)
