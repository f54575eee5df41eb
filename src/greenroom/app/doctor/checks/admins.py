"""Under four eyes, two admins can approve each other's changes."""

from collections.abc import Iterator
from itertools import count

from greenroom.app.changes.approvers import shortage_of_admins
from greenroom.app.doctor.examination import Examination, Finding
from greenroom.store.people import all_people


def check(examination: Examination) -> Iterator[Finding]:
    if not examination.policy().four_eyes:
        return
    with examination.reading() as connection:
        shortage = shortage_of_admins(connection, examination.now)
        taken = {person.name for person in all_people(connection)}
    if shortage:
        name = next(name for number in count(1) if (name := f"admin{number}") not in taken)
        fix = examination.commands.here("user", "add", name, "--role", "admin")
        yield Finding("too_few_admins", "warning", shortage, fix)
