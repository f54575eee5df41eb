"""A flow's steps as facts."""

from collections.abc import Iterator

from greenroom.core.figures import count
from greenroom.core.function import COMMAND_PREFIX
from greenroom.reports.explain.facts import Block, StepFact, Terms
from greenroom.spec.approval import ApprovalSpec
from greenroom.spec.base import KeyPath
from greenroom.spec.catalog import Catalog
from greenroom.spec.flow import steps as kinds
from greenroom.spec.flow.steps import STEP_KINDS, Flow, Step
from greenroom.spec.flow.walking import blocks_of
from greenroom.spec.plugin import Lines
from greenroom.spec.templates import Template, as_text

_KINDS = {kind: key for key, kind in STEP_KINDS.items()}
_KINDS |= {kinds.IfStep: "if", kinds.GroupStep: "group"}


def terms_of(settings: ApprovalSpec) -> Terms:
    return Terms(settings.deadline, tuple(settings.escalation or ()), settings.confirm)


def steps_of(flow: Flow, lines: Lines, catalog: Catalog) -> list[StepFact]:
    def listed(steps: list[Step], path: KeyPath) -> list[StepFact]:
        return [fact(step, (*path, index)) for index, step in enumerate(steps)]

    def blocks(step: Step, path: KeyPath) -> Iterator[Block]:
        for below, inside in blocks_of(step):
            steps = listed(inside, (*path, *below))
            if below == ("else",):
                yield Block("else", None, steps)
            elif isinstance(step, kinds.IfStep):
                yield Block("then", _written(step.condition), steps)
            elif isinstance(step, kinds.SwitchStep):
                yield Block("case", _written(step.switch[int(below[1])].condition), steps)
            else:
                yield Block("body", None, steps)
        if step.on_error is not None:
            handled = " or ".join(step.error_kinds) or None
            yield Block("on_error", handled, listed(step.on_error, (*path, "on_error")))

    def fact(step: Step, path: KeyPath) -> StepFact:
        guard = None if isinstance(step, kinds.IfStep) else step.condition
        retry = getattr(step, "retry", None)
        return StepFact(
            id=step.id,
            kind=_KINDS[type(step)],
            line=lines.place(*path).line,
            description=step.description,
            condition=_written(guard) if guard else None,
            target=_target(step, catalog),
            detail=_detail(step),
            attempts=retry.attempts if retry else 1,
            terms=_terms(step, flow.approval or ApprovalSpec()),
            blocks=list(blocks(step, path)),
        )

    return listed(flow.steps, ("steps",))


def _written(template: Template) -> str:
    return template.whole.source.strip() if template.whole else as_text(template.written)


def _target(step: Step, catalog: Catalog) -> str | None:
    match step:
        case kinds.ToolStep():
            return catalog.name_of(step.tool)
        case kinds.CommandStep():
            return catalog.name_of(COMMAND_PREFIX + step.program)
        case kinds.AgentStep():
            return step.agent
        case kinds.FlowStep():
            return step.flow
    return None


def _detail(step: Step) -> str | None:
    match step:
        case kinds.ApprovalStep():
            return as_text(step.approval.written)
        case kinds.QuestionStep():
            return as_text(step.question.written)
        case kinds.FailStep():
            return as_text(step.fail.written)
        case kinds.WaitStep():
            return step.wait
        case kinds.ForEachStep():
            at_once = f", {step.concurrency} at a time" if step.concurrency > 1 else ""
            return f"{step.item} in {_written(step.for_each)}{at_once}"
        case kinds.LoopStep():
            ends = {"while": step.while_, "until": step.until}
            said = [f"{word} {_written(one)}" for word, one in ends.items() if one]
            return ", ".join([*said, f"at most {count(step.max_rounds, 'round')}"])
    return None


def _terms(step: Step, of_the_flow: ApprovalSpec) -> Terms | None:
    if not isinstance(step, kinds.ApprovalStep | kinds.QuestionStep):
        return None
    return Terms(
        step.deadline or of_the_flow.deadline,
        tuple(step.escalation or of_the_flow.escalation or ()),
        step.confirm if isinstance(step, kinds.ApprovalStep) else None,
        tuple(step.deciders),
        step.not_starter,
    )
