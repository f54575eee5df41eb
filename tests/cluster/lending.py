"""A shop whose cases run on nodes. Only the nodes have the provider's key."""

import os
import secrets
from contextlib import contextmanager
from unittest.mock import patch

from sqlalchemy import func, select

from greenroom.app.lending.expiring import remove_ended_loans
from greenroom.app.opening import open_context
from greenroom.connectors.temporal.client import link_to
from greenroom.connectors.temporal.settings import settings_from
from greenroom.store import schema
from tests.cluster.nodes import OfTenant
from tests.edge import eventually
from tests.evals.comparing.shop import Counter, as_instructed
from tests.runtime.shop import CODE

DEV = ("--nodes", "pool=dev")
_LENT = (schema.loans, schema.lent_terms, schema.lent_tasks, schema.lent_jobs)


class LendingShop(Counter):
    """Of a new tenant. Its ledger is in the test's folder, wherever its tools run."""

    def __init__(self, folder, provider):
        self.tenant = f"t{secrets.token_hex(4)}"
        super().__init__(OfTenant(folder, self.tenant), provider)
        provider.answers, provider.requests = as_instructed, []
        self.code = CODE.replace('Path("ledger")', f"Path({str(folder / 'ledger')!r})")
        self.greenroom.write("shop.py", self.code)
        self.greenroom("plugin", "save")

    def nodes(self):
        return self.greenroom.json("node", "list")["nodes"]

    def served_by(self, count):
        eventually(lambda: sum(node["status"] == "up" for node in self.nodes()) == count)
        return self

    @contextmanager
    def with_the_key(self):
        with patch.dict(os.environ, self.provider.environment):
            yield

    @contextmanager
    def watched(self):
        """Gives a count of the lent rows, which unlike a command removes none itself."""
        with open_context(self.greenroom.folder, self.tenant, os.environ) as context:

            def lent_rows():
                with context.store().reading() as connection:
                    return sum(
                        connection.scalar(select(func.count()).select_from(t)) for t in _LENT
                    )

            yield lent_rows

    def loans(self):
        with open_context(self.greenroom.folder, self.tenant, os.environ) as context:
            return sorted(remove_ended_loans(context.tenant))

    def lent_rows(self):
        with self.watched() as count:
            return count()

    def audited(self, action):
        entries = self.greenroom.json("audit", "list")["entries"]
        return [entry for entry in entries if entry["action"] == action]

    def terminate(self, loan, number):
        link = link_to(settings_from(os.environ))
        link.call(lambda client: client.get_workflow_handle(f"{loan}:{number}").terminate())

    def history(self, loan, number):
        """The events of a task's workflow, once it has ended."""

        async def fetched(client):
            handle = client.get_workflow_handle(f"{loan}:{number}")
            return [event async for event in handle.fetch_history_events(wait_new_event=True)]

        return link_to(settings_from(os.environ)).call(fetched, 60)


def timeless(report):
    """Without what differs between any two runs. Costs are summed in the order that calls end."""
    if isinstance(report, dict):
        return {key: timeless(value) for key, value in report.items() if key != "seconds"}
    if isinstance(report, list):
        return [timeless(one) for one in report]
    if isinstance(report, str) and report.startswith("cmp-"):
        return "cmp"
    return round(report, 9) if isinstance(report, float) else report
