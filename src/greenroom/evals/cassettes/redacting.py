"""A cassette without secrets and personal details. A value has one placeholder, so it replays."""

import re

from msgspec.structs import replace

from greenroom.core.message import Json
from greenroom.core.redaction import Kind, Redactor
from greenroom.evals.cassettes.format import Cassette, Lines, Reply, Setup, as_lines, as_text


def said_by_the_model(cassette: Cassette) -> list[Json]:
    return [
        [as_text(reply.text or ""), *(call.args for call in reply.calls)]
        for reply in cassette.replies
    ]


def redacted(cassette: Cassette, redactor: Redactor) -> Cassette:
    """Names of functions and steps, and tools' schemas, stay as they are."""
    redactor.learn([[one.args, one.result, one.error] for one in cassette.results])
    redactor.learn([said_by_the_model(cassette), [one.answer for one in cassette.answers]])
    redactor.learn([as_text(one.asked) for one in cassette.replies if one.asked])
    clean = redactor.redact

    def lines(text: Lines | None) -> Lines | None:
        return None if text is None else as_lines(clean(as_text(text)))

    def reply(one: Reply) -> Reply:
        calls = [replace(call, args=clean(call.args)) for call in one.calls]
        fault = one.fault and replace(
            one.fault, said=clean(one.fault.said), body=clean(one.fault.body)
        )
        said = {"text": lines(one.text), "asked": lines(one.asked), "error": clean(one.error)}
        return replace(one, calls=calls, fault=fault, **said)

    def setup(one: Setup) -> Setup:
        instructions = lines(one.instructions)
        text = as_text(instructions or "") if instructions != one.instructions else ""
        return replace(one, instructions=instructions, masked=_placeholders_in(text, redactor))

    return replace(
        cassette,
        replies=[reply(one) for one in cassette.replies],
        results=[
            replace(one, args=clean(one.args), result=clean(one.result), error=clean(one.error))
            for one in cassette.results
        ],
        answers=[replace(a, answer=clean(a.answer), note=clean(a.note)) for a in cassette.answers],
        verdicts=[replace(one, reason=clean(one.reason)) for one in cassette.verdicts],
        setups=[setup(one) for one in cassette.setups],
    )


def _placeholders_in(text: str, redactor: Redactor) -> list[str]:
    """A part of a name may stand alone, and in the letter case of what it replaced."""
    found = []
    for one in redactor.report() if text else ():
        for part in one.placeholder.split() if one.kind is Kind.NAME else [one.placeholder]:
            found += re.findall(re.escape(part), text, re.IGNORECASE)
    return list(dict.fromkeys(found))
