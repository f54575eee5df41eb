"""A report as the files that are handed on: its JSON, its other forms, and their sidecar."""

import msgspec

from greenroom.core.codec import encoded
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.sealed import Sealed
from greenroom.reports.sealed import sidecar
from greenroom.reports.sealed.consistency import examine


def sealed_files(report: Sealed) -> dict[str, bytes]:
    """By name, the JSON first and the sidecar last. A report that would not verify is refused."""
    data = msgspec.json.format(encoded(report)[1], indent=2) + b"\n"
    flaws, kind, read_back = examine(data)
    if flaws or kind is None:
        said = (f"the report is not consistent, and was not written: {one}" for one in flaws)
        raise GreenroomError(*(Diagnostic("inconsistent", message) for message in said))
    files = {f"{kind.name}.json": data}
    files |= {kind.name + end: draw(read_back).encode() for end, draw in kind.renderings.items()}
    return {**files, f"{kind.name}.json{sidecar.SUFFIX}": sidecar.sidecar_of(files)}
