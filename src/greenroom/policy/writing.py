"""A policy as the text that `reading.py` reads."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.policy.reading import read_policy
from greenroom.policy.rules import Policy, Rule
from greenroom.spec.yaml import emit
from greenroom.spec.yaml.layout import Edit
from greenroom.spec.yaml.patch import Patch, Traced
from greenroom.spec.yaml.read import read_document
from greenroom.spec.yaml.rewriting import Rewriter

HEADING = "# Greenroom tool policy"
_ALWAYS_SHOWN = ("levels", "defaults", "taint_default", "origin_default")


def as_written(policy: Policy) -> dict[str, Any]:
    """Without stamps, and without what holds its default, bar the four main settings."""
    data = _given(replace(policy, rules=()), _ALWAYS_SHOWN)
    return {**data, "rules": [_rule_as_written(rule) for rule in policy.rules]}


def policy_text(policy: Policy) -> str:
    data = as_written(policy)
    data["defaults"] = emit.Inline(data["defaults"])
    return f"{HEADING}. The first rule that matches decides.\n{emit.block(data)}"


def edited_text(text: str, file: str, old: Policy, new: Policy, limits: Limits, now: int) -> str:
    """The text of `old`, changed to read as `new`, with its comments and its manner kept."""
    written = read_document(text, file, limits, []).data
    rewriter = Rewriter(text, file)
    if not written:
        whole = msgspec.json.format(msgspec.json.encode(as_written(new))).decode()
        return f"{whole}\n" if rewriter.is_json else policy_text(new)
    wanted = _respelled(written, as_written(old), as_written(new))
    places = {rule.id: place for place, rule in enumerate(old.rules)}
    origins = [places.get(rule.id) for rule in new.rules]
    rules = [
        _rule_as_written(rule)
        if at is None
        else _edited_rule(written["rules"][at], old.rules[at], rule)
        for rule, at in zip(new.rules, origins, strict=True)
    ]
    if old.rules != new.rules:
        wanted["rules"] = Traced(rules, origins)

    def edits(patch: Patch) -> list[Edit]:
        root = patch.source.documents[0]
        inside = patch.within(root, written, wanted)
        return [Edit(root.start, root.end, patch.one_line(wanted))] if inside is None else inside

    meant = _without_ids(new)
    edited = rewriter.rewritten(
        edits, lambda tried: _without_ids(read_policy(tried, file, limits, now)) == meant
    )
    if edited is None:
        message = "the change cannot be made without changing more of the file"
        fix = "edit it by hand; an anchor (&name) may share a part of it"
        raise GreenroomError.of("cannot-edit", message, fix, Place(file))
    return edited


def _without_ids(policy: Policy) -> Policy:
    """A made-up id may change with the rules around it."""
    return replace(policy, rules=tuple(replace(r.unstamped(), id="") for r in policy.rules))


def _edited_rule(written: dict[str, Any], old: Rule, new: Rule) -> dict[str, Any]:
    if old == new:
        return written
    # A made-up id comes from the rule's content, so it is written down before that changes.
    return {"id": new.id} | _respelled(written, _rule_as_written(old), _rule_as_written(new))


def _respelled(written: dict[str, Any], old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What did not change stays as it was spelled, as `refuse` or `72h`."""
    changed = {key for key in {*old, *new} if old.get(key) != new.get(key)}
    kept = {key: value for key, value in written.items() if key in new or key not in changed}
    return kept | {key: value for key, value in new.items() if key in changed}


def _rule_as_written(rule: Rule) -> dict[str, Any]:
    return _given(rule.unstamped(), ())


def _given(value: Struct, always: tuple[str, ...]) -> dict[str, Any]:
    data = msgspec.json.decode(msgspec.json.encode(value))
    for field in msgspec.structs.fields(value):
        default = {} if field.default_factory is dict else field.default
        if field.name not in always and getattr(value, field.name) == default:
            del data[field.name]
    return {key: "off" if key == "escalation" and not one else one for key, one in data.items()}
