"""Which model drafts rules."""

import os
import re
from typing import Literal

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.core.access import ADMINISTER, VIEW_GOVERNANCE
from greenroom.core.errors import GreenroomError
from greenroom.store.settings import read_setting, write_setting

VARIABLE = "GREENROOM_DRAFT_MODEL"
HOW_TO_SET = (
    "set one with `greenroom policy model openai-chat:gpt-4o`, "
    f"or in {VARIABLE} where Greenroom runs"
)
_SPELLING = re.compile(r"[\w./-]{1,60}:[!-~]{1,200}", re.ASCII)


class DraftModel(Struct):
    model: str | None
    source: Literal["tenant", "environment"] | None


class Choice(Request):
    model: Name | None  # PROVIDER:MODEL; null takes the tenant's setting away


@operation("policy.model", VIEW_GOVERNANCE)
def show_model(context: Context, _request: Nothing) -> DraftModel:
    """The model that drafts rules: the tenant's, or else the one that the environment names."""
    with context.store().reading() as connection:
        if chosen := read_setting(connection, "draft_model"):
            return DraftModel(chosen, "tenant")
    given = os.environ.get(VARIABLE, "").strip()
    return DraftModel(given, "environment") if given else DraftModel(None, None)


@operation("policy.set_model", ADMINISTER)
def set_model(context: Context, request: Choice) -> DraftModel:
    """Choose the model that drafts rules. Its key and address stay in the environment."""
    model = request.model and checked_model(request.model)
    with context.store(create=True).writing() as connection:
        write_setting(connection, "draft_model", model)
        context.audit(connection, "toolpolicy.draft_model", model)
    return show_model(context, Nothing())


def model_to_use(context: Context, named: str | None, drafted: str = "rules") -> str:
    if named and context.is_edge:
        message = "an edge drafts with its tenant's model, and takes no other"
        raise GreenroomError.of("local-only", message, f"leave out --model, and {HOW_TO_SET}")
    model = named or show_model(context, Nothing()).model
    if model is None:
        raise GreenroomError.of("no-model", f"no model is set to draft {drafted}", HOW_TO_SET)
    return checked_model(model)


def checked_model(model: str) -> str:
    if not _SPELLING.fullmatch(model.strip()):
        fix = "write PROVIDER:MODEL, as in openai-chat:gpt-4o or anthropic:claude-sonnet-5-5"
        raise GreenroomError.of("bad-model", f"{model[:60]!r} names no model", fix)
    return model.strip()
