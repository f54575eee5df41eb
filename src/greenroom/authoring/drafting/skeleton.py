"""A draft from a brief alone: a step for each clause, and an open slot for all that is unsure."""

import re

from greenroom.authoring.drafting.clauses import LEAD_IN, clauses_of, masked, prose_of
from greenroom.authoring.drafting.completing import complete, take_from_clause
from greenroom.authoring.drafting.draft import OPEN, Draft, Fields
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.words import VERBS, stems
from greenroom.core.names import words_of
from greenroom.spec import emit


def _phrase(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_APPROVAL = _phrase(r"\b(?:approv(?:al|es|ed)|sign(?:s|ed)?[- ]?off|to approve|must approve)\b")
_ONLY_APPROVAL = _phrase(r"(?:first,? )?(?:ask|get|wait|request|require|have|obtain)\b")
_ONCE_APPROVED = _phrase(
    r",? ?\b(?:only )?(?:after|once|with|if|when)\b[^,]*\b(?:approv|sign)[^,]*"
)
_FORBIDS = _phrase(r"(?:never|do not|don't|no|nothing)\b|.*\b(?:must|should|may) (?:not|never)\b")
_CONDITIONAL = _phrase(r"\b(?:if|unless|only when|when|otherwise)\b")
_EACH = _phrase(r"\bfor (?:each|every)\b(?! page)|\beach of\b")
_PAGES = _phrase(r"\b(?:(?:all|every|each) (?:the )?pages?|page (?:through|by page)|paginat\w+)")
_RETURNS = _phrase(r"(?:return|answer with|output)\b")
_THE_LAST_VALUE = _phrase(r"\w+ (?:it|them|that|the (?:result|response|answer|list)s?)")
_PAGE_ARGUMENTS = {"cursor": None, "page_token": None, "pageToken": None, "offset": 0, "page": 1}


def from_brief(brief: str, palette: Palette) -> Draft:
    flow: Fields = {"description": " ".join(prose_of(brief).split()), "steps": []}
    draft, left_out = Draft(flow), []
    wants_approval = False
    for clause in clauses_of(brief):
        hidden = masked(clause)
        is_about_approval = bool(_APPROVAL.search(hidden)) and not palette.ranker.chosen(clause)
        wants_approval |= is_about_approval or bool(_ONCE_APPROVED.search(hidden))
        if _FORBIDS.match(hidden):
            wants_approval |= bool(_APPROVAL.search(hidden))
            left_out += [] if _APPROVAL.search(hidden) else [clause]
        elif is_about_approval and _ONLY_APPROVAL.match(hidden):
            continue
        elif _RETURNS.match(hidden) and flow["steps"]:
            flow |= {} if _THE_LAST_VALUE.fullmatch(hidden) else {"result": OPEN}
        elif step := _step(clause, palette, draft):
            flow["steps"].append(step)
        elif not is_about_approval:
            left_out.append(clause)
    if wants_approval:
        ask_before_changes(draft, palette)
    complete(draft, palette)
    return Draft(flow, "".join(emit.comment(f"{LEFT_OUT}{clause}") for clause in left_out))


LEFT_OUT = "No step does this: "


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
    own = agent or (tool and tool.partition(".")[2]) or " ".join(words_of(action)[:3])
    step: Fields = {"id": free_id(own, draft), "description": clause}
    step |= {"if": OPEN} if _CONDITIONAL.search(hidden) else {}
    step |= {"agent": agent, "with": OPEN} if agent else {"tool": tool or OPEN}
    if tool:
        take_from_clause(step, palette)
    if _PAGES.search(hidden):
        return _paged(step, palette)
    if _EACH.search(hidden):
        return {"id": f"each_{step['id']}", "description": clause, "for_each": OPEN} | {
            "steps": [step]
        }
    return step


def _names_agent(clause: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)} agent\b|\bagent {re.escape(name)}\b", clause))


def _paged(step: Fields, palette: Palette) -> Fields:
    names = palette.argument(step.get("tool")).names
    field = next((name for name in _PAGE_ARGUMENTS if name in names), None)
    if field:
        step["with"][field] = "${position}"
    return {
        "id": f"pages_{step['id']}",
        "description": step["description"],
        "loop": {"position": _PAGE_ARGUMENTS.get(field or ""), "found": []},
        "max_rounds": OPEN,
        "steps": [step],
        "next": {"position": OPEN, "found": OPEN},
        "until": OPEN,
    }


def free_id(wanted: str, draft: Draft) -> str:
    taken = [step.get("id") for step in draft.steps()]
    stem = "_".join(words_of(wanted))[:48]
    stem = stem if len(stem) > 2 and stem not in ("true", "false", "null", "not") else "step"
    names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def ask_before_changes(draft: Draft, palette: Palette) -> None:
    """Puts one approval ahead of the first step that changes something, or is yet to be chosen."""
    steps = draft.flow["steps"]

    def may_change(step: Fields) -> bool:
        tools = [one["tool"] for one in Draft({"steps": [step]}).steps() if "tool" in one]
        return any(tool == OPEN or palette.catalog.changes(str(tool)) for tool in tools)

    changing = [step for step in steps if may_change(step)]
    if changing and not any("approval" in step for step in draft.steps()):
        told = "; ".join(str(step.get("description") or step["id"]) for step in changing)
        text = f"Go ahead? {told}".replace("${", "\\${")
        steps.insert(steps.index(changing[0]), {"id": free_id("review", draft), "approval": text})
