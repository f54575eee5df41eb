"""A model's text as a rule's three parts, or as its reason for giving none."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from greenroom.core.codec import whole_characters
from greenroom.core.decision import Action
from greenroom.core.message import Json
from greenroom.policy.rules import Rule

LONGEST_ANSWER = 20_000  # characters
_OVERRULED = ("id", "mode", "reason")  # ours to set, whatever the model says
_NO_CONDITION = ("null", "none", "true")
_OPENS_AN_OBJECT = re.compile(r"""\{\s*["'](?:match|action|when|rule|cannot)["']\s*:""")
_ACTIONS = {"refuse": Action.DENY} | {one.value: one for one in Action}


class Proposal(Struct, frozen=True, forbid_unknown_fields=True):
    """All that a model decides of a rule."""

    match: str
    action: Action
    when: str | None = None

    def rule(self, sentence: str) -> Rule:
        """Plain and in shadow, with the sentence as its reason."""
        return Rule(
            id="drafted",
            match=self.match,
            action=self.action,
            when=self.when and self.when.strip(),
            mode="shadow",
            reason=sentence,
        )


class Declined(Struct, frozen=True):
    why: str


class BadAnswerError(Exception):
    """What is wrong with it, for the model to read."""


def read_answer(text: str) -> Proposal | Declined:
    """A code fence, words or thoughts around the one JSON object do no harm."""
    text = text.rpartition("</think>")[2]
    if len(text) > LONGEST_ANSWER:
        raise BadAnswerError(f"the answer is over {LONGEST_ANSWER:,} characters long")
    found = list(_objects(text))
    if not found:
        raise BadAnswerError("the answer holds no JSON object")
    if any(one != found[0] for one in found):
        raise BadAnswerError('there are several rules; if one cannot say it all, answer "cannot"')
    given = _filled(found[0])
    if why := given.pop("cannot", None):
        why = given.get("reason", "it gave no reason") if why is True else why
        return Declined(" ".join(str(why).split()))
    if given.keys() == {"rule"} and isinstance(given["rule"], dict):
        given = _filled(given["rule"])
    if others := sorted(given.keys() - {*Proposal.__struct_fields__, *_OVERRULED}):
        raise BadAnswerError(f"a drafted rule has only match, action and when, not {others[0]!r}")
    match, action, when = (given.get(key) for key in Proposal.__struct_fields__)
    if not isinstance(match, str):
        raise BadAnswerError('"match" must be one function\'s name, or one pattern')
    if not isinstance(action, str) or action.lower() not in _ACTIONS:
        raise BadAnswerError('"action" must be "allow", "ask" or "deny"')
    if not isinstance(when, str | None):
        raise BadAnswerError('"when" must be a CEL condition in a string, or null')
    is_always = when is None or when.strip().lower() in _NO_CONDITION
    return Proposal(match, _ACTIONS[action.lower()], None if is_always else when)


def _filled(given: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in given.items() if value not in (None, "", [], {})}


def _objects(text: str) -> Iterator[dict[str, Json]]:
    """One that is begun and broken is a mistake: the others may be only a part of the answer."""
    decoder, at = json.JSONDecoder(strict=False), text.find("{")
    while at >= 0:
        try:
            value, end = decoder.raw_decode(text, at)
            if value:
                yield whole_characters(value)
        except ValueError as error:
            if _OPENS_AN_OBJECT.match(text, at):
                raise BadAnswerError(f"the answer is not valid JSON: {error}") from None
            end = at + 1
        except RecursionError:
            return
        at = text.find("{", end)
