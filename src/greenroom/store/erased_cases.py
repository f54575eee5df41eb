"""Takes the cases that were kept from erased jobs out of the stored revisions."""

from collections.abc import Collection
from contextlib import suppress

import msgspec
from sqlalchemy import Connection, select, update

from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.evals.cassettes.format import file_of
from greenroom.spec.load import PluginLoader
from greenroom.store.database import in_chunks
from greenroom.store.files.plugin_folder import CASES
from greenroom.store.revisions import ERASED
from greenroom.store.schema import blobs, revisions


def erase_kept_cases(connection: Connection, jobs: Collection[str], limits: Limits) -> int:
    """Each file with such a case goes whole, with the case's recordings. What the revisions run
    stays. Returns how many texts went."""
    files: dict[str, set[str]] = {}  # the digests that each path has had
    for listed in connection.scalars(select(revisions.c.files)):
        for path, key in msgspec.json.decode(listed, type=dict[str, str]).items():
            files.setdefault(path, set()).add(key)
    going = set()
    for path, keys in files.items():
        for key in keys if path.startswith(f"{CASES}/") else ():
            body = connection.execute(
                select(blobs.c.body).where(blobs.c.digest == key)
            ).scalar_one()
            if (cases := _kept_from(body.decode(), path, jobs, limits)) is not None:
                recordings = (file_of(c, is_flow=flow) for c in cases for flow in (False, True))
                going |= {key, *(one for file in recordings for one in files.get(file, ()))}
    for chunk in in_chunks(going):
        connection.execute(
            update(blobs).where(blobs.c.digest.in_(chunk)).values(body=ERASED.encode())
        )
    return len(going)


def _kept_from(text: str, path: str, jobs: Collection[str], limits: Limits) -> list[str] | None:
    """The ids of its cases that are. None when the file may stay."""
    loader = PluginLoader(limits)
    with suppress(GreenroomError):
        loader.add_cases(text, path)
        cases = loader.finish().cases
        return [case.id for case in cases if case.kept_from and case.kept_from.job in jobs] or None
    return [] if any(job in text for job in jobs) else None
