"""An event as a webhook's body: as data, or as a message in Slack's format."""

import msgspec

from greenroom.core.decision import Action
from greenroom.core.events import (
    ApprovalAsked,
    ApprovalEscalated,
    ChangePending,
    Event,
    Probe,
    RuleExpiring,
)
from greenroom.core.figures import moment, to_the_second
from greenroom.core.message import Json
from greenroom.core.phrasing import shortened

MEANINGS = {
    "approval.asked": "A job waits for a person",
    "approval.escalated": "An approval climbs its ladder",
    "tool_rule.expiring": "A rule ends within a week",
    "change.pending": "A change waits for approval",
}
_ASKS = {
    "call": "asks to call {}",
    "step": "waits for approval at {}",
    "question": "asks a question at {}",
    "repeat": "asks whether to repeat {}, which may have run",
}
_LONGEST_MESSAGE = 590  # Slack takes 3,000 characters, and an escape makes five of one
_LONGEST_NAME = 100
# Slack reads the first three as markup. Services that share its format act on a bare `@channel`.
_SLACK_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@\N{WORD JOINER}"})


def sentence_of(event: Event) -> str:
    match event:
        case ApprovalAsked():
            asks = _ASKS[event.kind].format(shortened(event.function, _LONGEST_NAME))
            lead = f"Escalated to {event.to}: " if isinstance(event, ApprovalEscalated) else ""
            said = f"{lead}{shortened(event.agent, _LONGEST_NAME)} {asks} ({event.approval})."
            return f"{said} With no answer it is denied at {moment(event.deadline)}."
        case RuleExpiring():
            rule = f"{Action(event.action).word} {shortened(event.match, _LONGEST_NAME)}"
            return f"The rule {event.rule} ({rule}) ends at {moment(event.expires)}."
        case ChangePending():
            return f"{event.proposer} proposes the change {event.change}, which waits for approval."
        case Probe():
            return f"{event.by} is testing this notification rule."


def page_of(event: Event) -> str:
    """Ids are plain words, and need no escaping."""
    match event:
        case ApprovalAsked():
            return f"/studio/inbox/{event.approval}"
        case RuleExpiring():
            return f"/studio/policy#rule:{event.rule}"
        case ChangePending():
            return f"/studio/changes/{event.change}"
        case Probe():
            return "/studio/notifications"


def webhook_body(event: Event, at: int, tenant: str, studio: str | None) -> dict[str, Json]:
    return {
        "type": event.type,
        "timestamp": to_the_second(at),
        "tenant": tenant,
        "url": studio and studio + page_of(event),
        "data": msgspec.structs.asdict(event),
    }


def slack_body(event: Event, tenant: str, studio: str | None) -> dict[str, Json]:
    """`text` is for pop-ups, and for services that have no blocks."""
    text = shortened(sentence_of(event), _LONGEST_MESSAGE).translate(_SLACK_ESCAPES)
    link = f" · <{studio}{page_of(event)}|Open in the studio>" if studio else ""
    source = {"type": "mrkdwn", "text": f"Greenroom, tenant {tenant}{link}", "verbatim": True}
    return {
        "text": text,
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}},
            {"type": "context", "elements": [source]},
        ],
    }
