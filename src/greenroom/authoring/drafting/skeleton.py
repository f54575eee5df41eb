"""A draft from a brief alone: a step for each clause, and an open slot for all that is unsure."""

import re

from greenroom.authoring.drafting.clauses import LEAD_IN, clauses_of, masked, prose_of
from greenroom.authoring.drafting.completing import ask_before_changes, complete, take_from_clause
from greenroom.authoring.drafting.draft import OPEN, Draft, Fields
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.words import FILLERS, VERBS, stems
from greenroom.core.names import words_of
from greenroom.spec.yaml import emit

LEFT_OUT = "No step does this: "


def _phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_APPROVAL = _phrase(r"\b(?:approv(?:al|es|ed)|sign(?:s|ed)?[- ]?off|to approve|must approve)\b")
_ONLY_APPROVAL = _phrase(
    r"(?:(?:if|when|unless)[^,]*, |first,? )?(?:ask|get|wait|request|require|have|obtain)"
    r"(?: \S+){0,4} (?:approv|sign)|(?:\w+ ){1,3}(?:must|has to|needs to) (?:be )?(?:approv|sign)"
)
_WANTS_APPROVAL = _phrase(
    r"\b(?:after|once|with|without|if|when|until|unless|before|needs?|requires?)\b[^,]{0,40}"
    r"\b(?:approv|sign(?:s|ed)?[- ]?off)"
)
_ONCE_APPROVED = _phrase(
    r",? ?\b(?:only )?(?:after|once|with|if|when)\b[^,]*\b(?:approv|sign)[^,]*"
)
_FORBIDS = _phrase(r"(?:never|do not|don't|no|nothing)\b|.*\b(?:must|should|may) (?:not|never)\b")
_CONDITIONAL = _phrase(r"\b(?:if|unless|only when|when|otherwise)\b")
_EACH = _phrase(r"\bfor (?:each|every)\b(?! page)|\beach of\b")
_PAGES = _phrase(
    r"\b(?:(?:all|every|each) (?:the )?pages?|page (?:through|by page)|paginat\w+"
    r"|follow\w* the (?:\w+ )?cursor|at a time)"
)
_ALL = _phrase(r"\b(?:all|every)\b")
_RETURNS = _phrase(r"(?:return|answer with|output)\b")
_THE_LAST_VALUE = _phrase(r"\w+ (?:it|them|that|the (?:result|response|answer|list)s?)")
_PAGE_ARGUMENTS = {"cursor": "", "page_token": "", "pageToken": "", "offset": 0, "page": 1}


def from_brief(brief: str, palette: Palette) -> Draft:
    """A clause that gives no step is named in the draft's heading, so none is dropped unseen."""
    flow: Fields = {"description": " ".join(prose_of(brief).split()), "steps": []}
    draft, left_out = Draft(flow), []
    review: Fields | None = None  # what the brief says of an approval, if it wants one
    for clause in clauses_of(brief):
        hidden = masked(clause)
        if _APPROVAL.search(hidden) and _ONLY_APPROVAL.match(hidden):
            review = {"description": clause, "if": OPEN} if _CONDITIONAL.search(hidden) else {}
            continue
        if review is None and _WANTS_APPROVAL.search(hidden):
            review = {}
        if _FORBIDS.match(hidden):
            left_out += [] if _WANTS_APPROVAL.search(hidden) else [clause]
        elif _RETURNS.match(hidden) and flow["steps"]:
            flow |= {} if _THE_LAST_VALUE.fullmatch(hidden) else {"result": OPEN}
        elif step := _step(clause, palette, draft):
            flow["steps"].append(step)
        elif _PAGES.search(hidden) and flow["steps"] and "tool" in flow["steps"][-1]:
            flow["steps"][-1] = _paged(flow["steps"][-1], palette)
        else:
            left_out.append(clause)
    for step in flow["steps"]:
        if _ALL.search(masked(step["description"])) and _page_argument(step, palette):
            left_out.append(f"read past the first page of {step['tool']}")
    if review is not None:
        ask_before_changes(draft, palette, review, is_wanted=True)
    complete(draft, palette)
    return Draft(flow, "".join(emit.comment(f"{LEFT_OUT}{clause}") for clause in left_out))


def left_out_of(draft: Draft) -> list[str]:
    lines = (line.removeprefix("# ") for line in draft.heading.splitlines())
    return [line.removeprefix(LEFT_OUT) for line in lines if line.startswith(LEFT_OUT)]


def _step(clause: str, palette: Palette, draft: Draft) -> Fields | None:
    hidden = _ONCE_APPROVED.sub("", masked(clause)).strip(" ,")
    lead_in = LEAD_IN.match(clause)
    action = clause[lead_in.end() :].strip(" ,") or clause if lead_in else clause
    action = _PAGES.sub("", _ONCE_APPROVED.sub("", action))
    words = stems(masked(action))
    agent = next((name for name in palette.agents if _names_agent(hidden, name)), None)
    is_named = any(one.is_named for one in palette.ranker.rank(action)[:3])
    if not (agent or is_named or VERBS & {*words[:2]}):
        return None
    tool = None if agent else palette.ranker.chosen(action)
    own = agent or (tool and tool.partition(".")[2]) or _first_words(action)
    step: Fields = {
        "id": draft.free_id(own if agent else _until_a_repeat(own)),
        "description": clause,
    }
    step |= {"if": OPEN} if _CONDITIONAL.search(hidden) else {}
    step |= {"agent": agent, "with": OPEN} if agent else {"tool": tool or OPEN}
    if tool:
        take_from_clause(step, palette)
    if _PAGES.search(hidden):
        return _paged(step, palette)
    if _EACH.search(hidden):
        around = {"id": f"each_{step['id']}", "description": clause}
        return around | {"for_each": OPEN, "steps": [step]}
    return step


def _first_words(action: str) -> str:
    return " ".join([word for word in words_of(masked(action)) if word not in FILLERS][:3])


def _until_a_repeat(name: str) -> str:
    """Generated ids go on with the path and the method, as in `get_order_orders__id__get`."""
    first: dict[tuple[str, ...], str] = {}
    for word in words_of(name):
        stem = tuple(stems(word) or [word])
        if stem in first:
            return "_".join(first.values()) if len(first) > 1 else name
        first[stem] = word
    return name


def _names_agent(clause: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)} agent\b|\bagent {re.escape(name)}\b", clause))


def _page_argument(step: Fields, palette: Palette) -> str | None:
    names = palette.argument(step.get("tool")).names
    return next((name for name in _PAGE_ARGUMENTS if name in names), None)


def _paged(step: Fields, palette: Palette) -> Fields:
    field = _page_argument(step, palette)
    if field:
        step.setdefault("with", {})[field] = "${position}"
    return {
        "id": f"pages_{step['id']}",
        "description": step["description"],
        "loop": {"position": _PAGE_ARGUMENTS.get(field or ""), "found": []},
        "max_rounds": OPEN,
        "steps": [step],
        "next": {"position": OPEN, "found": OPEN},
        "until": OPEN,
    }
