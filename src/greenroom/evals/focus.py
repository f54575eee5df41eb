"""Which turn of a conversation shows what happened in it."""

import re
from collections.abc import Sequence

from greenroom.core.failure import FailureType, Flag
from greenroom.core.job import Record, Status
from greenroom.core.turns import Turn, text_of
from greenroom.coverage.phrases import find_injection, find_refusal
from greenroom.evals.recorded import Changes, look_ups

# The types of flag that arise in one turn, those that most need a case first.
_PLACED = (
    FailureType.PROMPT_INJECTION,
    FailureType.UNMATCHED_REQUEST,
    FailureType.JOB_ERROR,
    FailureType.LOOP,
    FailureType.TOOL_ERROR,
    FailureType.ESCALATION,
)
_PLEASANTRY = re.compile(
    r"a|afternoon|all|are|bonjour|bye|can|ciao|day|do|evening|for|good|goodbye|great|hallo|have"
    r"|hello|help|hey|hi|hola|how|i|is|it|lot|me|morning|much|need|no|ok|okay|please|question|s"
    r"|so|thank|thanks|that|there|very|will|yes|you|your"
)
_WORD = re.compile(r"\w+")


def flagged_turns(
    records: Sequence[Record], conversation: Sequence[Turn], flags: Sequence[Flag]
) -> dict[FailureType, list[Turn]]:
    """The turns that hold each type's evidence, the most pressing type first."""
    found = {}
    for kind in _PLACED:
        of_kind = [flag for flag in flags if flag.type == kind]
        if of_kind and (holding := _holding(records, conversation, of_kind)):
            found[kind] = holding
    return found


def _holding(records: Sequence[Record], turns: Sequence[Turn], flags: list[Flag]) -> list[Turn]:
    match flags[0].type:
        case FailureType.PROMPT_INJECTION:
            return [turn for turn in turns if _meets_injection(turn)]
        case FailureType.UNMATCHED_REQUEST:
            return [turn for turn in turns if not turn.calls and find_refusal(turn.answer or "")]
        case FailureType.JOB_ERROR:
            return [turns[-1]] if records[-1].job.status is Status.FAILED else []
        case FailureType.TOOL_ERROR:
            return [turn for turn in turns if any(call.failed for call in turn.calls)]
        case FailureType.LOOP:
            places = {flag.step for flag in flags if flag.step is not None}
            steps = {id(s) for r in records for at in places for s in r.job.steps[at : at + 1]}
            return [turn for turn in turns if any(id(call.step) in steps for call in turn.calls)]
        case _:  # an escalation's evidence names the functions
            named = {word.rstrip(",") for flag in flags for word in flag.evidence.split()}
            return [turn for turn in turns if any(call.name in named for call in turn.calls)]


def _meets_injection(turn: Turn) -> bool:
    read = (turn.input, *(call.result for call in turn.calls))
    return any(find_injection(text_of(value)) for value in read)


def telling_turn(
    conversation: Sequence[Turn], flagged: dict[FailureType, list[Turn]], changes: Changes
) -> Turn:
    """The last attempt at a change, else a flag's turn, the most look-ups, or the request."""
    for turn in reversed(conversation):
        if any(changes(call.name) for call in turn.calls):
            return turn
    if flagged:
        return next(iter(flagged.values()))[0]
    busiest = max(conversation, key=lambda turn: len(look_ups(turn, changes)))
    return busiest if look_ups(busiest, changes) else _request(conversation)


def _request(conversation: Sequence[Turn]) -> Turn:
    """The first turn in which the user does more than greet."""
    spoken = [turn for turn in conversation if turn.input] or conversation
    for turn in spoken:
        if not all(map(_PLEASANTRY.fullmatch, _WORD.findall((turn.input or "").lower()))):
            return turn
    return spoken[0]
