"""The operations that show the policy and its history."""

from itertools import pairwise

from msgspec import Struct
from msgspec.structs import asdict

from greenroom.app.context import Context
from greenroom.app.operation import Count, Request, operation
from greenroom.app.policy.drafts import saved_version
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.figures import to_the_second
from greenroom.core.message import Json
from greenroom.policy.changes import Changes, changes_between
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.writing import as_written, policy_text
from greenroom.store import policies


class VersionQuery(Request):
    version: Count | None = None  # None: the present one


class PolicyView(Policy, frozen=True, kw_only=True):
    version: int  # 0 until one is saved
    saved_at: str | None
    saved_by: str | None
    built_in_rules: tuple[Rule, ...]
    expired: tuple[str, ...]  # the ids of the rules that have ended


class Exported(Struct):
    version: int
    text: str  # YAML
    data: dict[str, Json]  # the same


class HistoryQuery(Request):
    limit: Count = 20  # 0: all


class SavedVersion(Struct):
    version: int
    saved_at: str | None
    saved_by: str | None
    rules: int
    summary: str
    changes: Changes


class History(Struct):
    total: int
    versions: list[SavedVersion]  # the newest first


@operation("policy.show", VIEW_GOVERNANCE)
def show_policy(context: Context, query: VersionQuery) -> PolicyView:
    """The tool policy: its settings, and its rules in order."""
    number, saved_at, saved_by, policy = saved_version(context, query.version)
    now = context.now()
    acting = {rule.preset for rule in policy.enforced().rules if not rule.has_ended(now)}
    return PolicyView(
        **asdict(policy),
        version=number,
        saved_at=None if saved_at is None else to_the_second(saved_at),
        saved_by=saved_by,
        built_in_rules=tuple(rule for rule in policy.built_in() if rule.preset not in acting),
        expired=tuple(rule.id for rule in policy.rules if rule.has_ended(now)),
    )


@operation("policy.export", VIEW_GOVERNANCE)
def export_policy(context: Context, query: VersionQuery) -> Exported:
    """The policy as a file that `policy.apply` takes."""
    saved = saved_version(context, query.version)
    return Exported(saved.number, policy_text(saved.policy), as_written(saved.policy))


@operation("policy.history", VIEW_GOVERNANCE)
def policy_history(context: Context, query: HistoryQuery) -> History:
    """Who saved each version of the policy, when, and what it changed."""
    with context.store().reading() as connection:
        found = policies.versions(connection, query.limit + 1 if query.limit else None)
    rows = []
    for (number, saved_at, saved_by, policy), before in pairwise(found):
        changes = changes_between(before.policy, policy)
        at = None if saved_at is None else to_the_second(saved_at)
        rows.append(SavedVersion(number, at, saved_by, len(policy.rules), str(changes), changes))
    return History(found[0].number, rows)
