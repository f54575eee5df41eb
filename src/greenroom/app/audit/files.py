"""The audit trail as a file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec

from greenroom.core.audit import AuditEntry
from greenroom.core.diagnostic import Place
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError
from greenroom.core.tables.write import csv_text

_EXPORT = "give what `greenroom audit export` wrote, as JSON Lines and not as CSV"


def exported(entries: Iterable[AuditEntry], form: Literal["jsonl", "csv"]) -> str:
    if form == "jsonl":
        return msgspec.json.Encoder().encode_lines(entries).decode()
    rows = (
        {**msgspec.structs.asdict(entry), "details": msgspec.json.encode(entry.details).decode()}
        for entry in entries
    )
    cells = [["" if cell is None else str(cell) for cell in row.values()] for row in rows]
    return csv_text(AuditEntry.__struct_fields__, cells)


def entries_in(file: Path) -> Iterator[AuditEntry]:
    """Of an export in JSON Lines."""
    try:
        lines = decode(file.read_bytes()).split("\n")
    except OSError as error:
        raise GreenroomError.of("no-file", str(error.strerror), at=Place(str(file))) from None
    if not any(map(str.strip, lines)):
        raise GreenroomError.of("bad-export", "it holds no entry", _EXPORT, Place(str(file)))
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield msgspec.json.decode(line, type=AuditEntry)
        except (ValueError, RecursionError) as error:
            message, at = f"this is not an entry of the trail ({error})", Place(str(file), number)
            raise GreenroomError.of("bad-export", message, _EXPORT, at) from None
