"""Opens a loan, under the rules for running a draft on nodes."""

import secrets
from collections.abc import Iterable

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.lending import workflows
from greenroom.app.lending.terms import LentVersion, Terms
from greenroom.app.nodes.listing import NodeQuery, lack_of_nodes, list_nodes
from greenroom.app.policy.drafts import saved_version
from greenroom.app.testing.budget import Spending
from greenroom.app.testing.stages import LiveToolsUse
from greenroom.core.codec import encoded
from greenroom.core.durations import MINUTE
from greenroom.core.errors import ForbiddenError, GreenroomError
from greenroom.core.pools import checked_pool
from greenroom.policy.rules import Policy
from greenroom.store import loans
from greenroom.store.files.snapshots import Snapshot

LIFE = MINUTE  # from its last renewal


class Receipt(Struct, forbid_unknown_fields=True):
    """Whoever holds it owns the loan."""

    loan: str
    secret: str


def lend(
    context: Context, pool: str, terms: Terms, budget: float | None, jobs: Iterable[str] = ()
) -> Receipt:
    """The caller has checked that the person may run these files. `jobs` are those whose content
    they hold."""
    require_lendable(context, pool, terms.tools)
    receipt = Receipt(f"loan-{secrets.token_hex(8)}", secrets.token_hex(16))
    spending, body = encoded(Spending(budget))[1], encoded(terms)[1]
    details = {
        "pool": pool,
        "purpose": terms.purpose.__struct_config__.tag,
        "revisions": [Snapshot.of(version.files).revision for version in terms.versions],
        "live_tools": terms.tools,
    }
    with context.store().writing() as connection:
        standing = loans.Standing(pool, receipt.secret, context.now() + LIFE, spending)
        loans.add_loan(connection, receipt.loan, standing, body)
        loans.note_jobs(connection, receipt.loan, jobs)
        context.audit(connection, "loan.open", receipt.loan, **details)
    return receipt


def require_lendable(context: Context, pool: str, tools: LiveToolsUse) -> None:
    workflows.require_temporal()
    if lack := lack_of_nodes(context, checked_pool(pool)):
        raise GreenroomError(lack)
    if pool not in list_nodes(context, NodeQuery(pool=pool)).for_drafts:
        message = f"the pool {pool} runs no tests or comparisons: a node of it has --no-drafts"
        raise ForbiddenError.of("no-drafts", message, "name another pool")
    require_unbound(saved_version(context).policy, tools)


def require_unbound(policy: Policy, tools: LiveToolsUse) -> None:
    """A test approves its own calls and goes by its own catalog, and a node has credentials that
    the caller may lack. So one person could make a call that the policy gives to two."""
    if policy.four_eyes and tools != "none":
        message = "under four eyes, a node runs no live tool for a test or a comparison"
        fix = "give `test` --no-live-tools, or `compare` --no-live-reads"
        raise ForbiddenError.of("four-eyes", message, fix)


def as_lent(context: Context, label: str, files: dict[str, str]) -> LentVersion:
    """`context` is at that version."""
    plugin = context.tenant.programs.draft().plugin
    return LentVersion(label, context.folder.name_of(plugin), files)
