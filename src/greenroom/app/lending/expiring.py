"""Removes the loans that their owners no longer renew."""

import time

from greenroom.app.tenant import Tenant
from greenroom.core.access import ITSELF
from greenroom.store import sql


def remove_ended_loans(tenant: Tenant) -> set[str]:
    """Returns those that are left."""
    store, now = tenant.store(), time.time_ns()
    with store.reading() as connection:
        ends = sql.loans.ends_of_loans(connection)
    if all(end > now for end in ends.values()):
        return set(ends)
    with store.writing() as connection:
        ends = sql.loans.ends_of_loans(connection)
        ended = [loan for loan, end in ends.items() if end <= now]
        sql.loans.remove_loans(connection, ended)
        for loan in ended:
            sql.audit.append_entry(connection, now, ITSELF, "loan.expire", loan, {})
    store.empty_log()
    return set(ends).difference(ended)
