"""Which policy an operation is about: the present one, an earlier version, or a draft."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from greenroom.app.context import Context
from greenroom.app.operation import Request
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.policy.reading import read_policy
from greenroom.policy.rules import Policy
from greenroom.policy.stamping import stamped
from greenroom.spec.yaml.read import read_document
from greenroom.store import sql

if TYPE_CHECKING:
    from greenroom.store.policies import Version


class Draft(Request):
    """A policy that is judged and not saved."""

    text: str  # YAML or JSON
    file: Annotated[str, Meta(min_length=1, max_length=4096)] = "draft"  # only for messages


def saved_version(context: Context, number: int | None = None) -> "Version":
    with context.store().reading() as connection:
        if number is None:
            return sql.policies.present(connection)
        found = sql.policies.version_of(connection, number)
    if found is None:
        fix = "`greenroom policy history` lists them"
        raise NotFoundError.of("no-version", f"the policy has no version {number}", fix)
    return found


def read_draft(context: Context, draft: Draft, now: int | None = None) -> Policy:
    """An empty one is refused: a failed export or `git show` must not pass for a policy."""
    policy = read_policy(draft.text, draft.file, context.limits, now or context.now())
    if (
        policy == Policy()
        and read_document(draft.text, draft.file, context.limits, []).data is None
    ):
        fix = "write `rules: []` for a policy without rules"
        raise GreenroomError.of("empty", "the file holds no policy", fix, Place(draft.file))
    return policy


def draft_or_present(context: Context, draft: Draft | None) -> Policy:
    """A draft's rules that are saved already keep their age."""
    present = Policy() if context.tenant.is_new else saved_version(context).policy
    return present if draft is None else stamped(read_draft(context, draft), present, None)
