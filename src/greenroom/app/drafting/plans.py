"""A drafted rule's plan: add it in shadow, then backtest it. It waits for a person's approval."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from greenroom.app.changes.filing import file_change
from greenroom.app.changes.kinds import Kind
from greenroom.app.context import Context
from greenroom.app.operation import Request, operation
from greenroom.app.policy.backtesting import Start, start_backtest
from greenroom.app.policy.drafts import saved_version
from greenroom.app.policy.linting import lint_facts
from greenroom.core.access import ADMINISTER, ADMINISTER_CONTENT
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.message import Json
from greenroom.policy.change_request import DRAFT, ChangeRequest
from greenroom.policy.drafting import placing
from greenroom.policy.drafting.answers import Proposal
from greenroom.policy.drafting.examples import Example, examples_of
from greenroom.policy.drafting.sentences import beyond_rules
from greenroom.policy.drafting.vetting import arguments_read, mistakes_in, unchecked
from greenroom.policy.lint import Facts
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.validation import MOST_REASON
from greenroom.reports.policy.rule_sentence import rule_sentence
from greenroom.store import policies

BACKTEST_DAYS = 7


class Sentence(Request):
    sentence: Annotated[str, Meta(max_length=1_000_000)]
    dry_run: bool = False  # file nothing


class Filing(Sentence, kw_only=True):
    rule: Proposal


class PlannedCall(Struct):
    operation: str
    summary: str


class Plan(Struct, kw_only=True):
    """What its reviewer reads. The examples and cautions are as of the day it was filed."""

    rule: Rule
    in_words: str
    before: str | None  # the rule that it goes ahead of
    calls: list[PlannedCall]
    examples: list[Example]
    cautions: list[str]
    model: str | None = None  # None when a caller of the API wrote the rule
    attempts: int | None = None


class Filed(Plan, kw_only=True):
    status: Literal["pending", "draft"]
    change: str | None  # the id of its change request


@operation("policy.plan", ADMINISTER)
def plan_rule(context: Context, request: Filing) -> Filed:
    """File the plan for a sentence and the rule that says it, checked as a model's rule is."""
    return file_plan(context, request)


def checked_sentence(text: str) -> str:
    sentence = text.strip()
    if not sentence:
        fix = 'write one such as "never email outside example.com"'
        raise GreenroomError.of("bad-sentence", "the sentence is empty", fix)
    if len(sentence) > MOST_REASON:
        message = f"the sentence has {len(sentence):,} characters"
        fix = f"it becomes the rule's reason, so shorten it to {MOST_REASON}"
        raise GreenroomError.of("bad-sentence", message, fix)
    return sentence


def cannot_be_said(why: str) -> GreenroomError:
    return GreenroomError.of("cannot-say", f"the rules cannot say this: {why}")


def judged(context: Context, rule: Rule, facts: Facts) -> list[str]:
    """Its mistakes. Raises where the sentence is at fault, and no other rule would do."""
    mistakes = mistakes_in(rule, facts, context.limits)
    if not mistakes and (why := beyond_rules(rule.reason or "", arguments_read(rule))):
        raise cannot_be_said(why)
    return mistakes


def file_plan(
    context: Context, request: Filing, model: str | None = None, attempts: int | None = None
) -> Filed:
    """Whoever wrote the rule, it is checked here."""
    rule = request.rule.rule(checked_sentence(request.sentence))
    present = saved_version(context)
    with lint_facts(context) as facts:
        if mistakes := judged(context, rule, facts):
            raise GreenroomError(*(Diagnostic("bad-draft", one) for one in mistakes))
        placed = placing.placed(present.policy, rule, facts.now)
        placing.check_plan(present.policy, placed.policy, placed.rule.id)
        plan = Plan(
            rule=placed.rule,
            in_words=rule_sentence(placed.rule),
            before=placed.before,
            calls=_calls(placed),
            examples=examples_of(placed.policy, placed.rule, facts),
            cautions=[*placing.cautions(placed, facts), *unchecked(placed.rule, facts)],
            model=model,
            attempts=attempts,
        )
    if request.dry_run:
        return Filed(**msgspec.structs.asdict(plan), status="draft", change=None)
    summary = f"add {placed.rule.id} in shadow, and backtest it"
    with context.store(create=True).writing() as connection:
        if policies.present_number(connection) == present.number:
            body, reason = msgspec.to_builtins(plan), rule.reason
            change = file_change(
                context, connection, DRAFT, summary, policy=placed.policy, body=body, reason=reason
            )
            return Filed(**msgspec.structs.asdict(plan), status="pending", change=change.id)
    return file_plan(context, request, model, attempts)  # the policy has changed meanwhile


def _calls(placed: placing.Placed) -> list[PlannedCall]:
    name, place = placed.rule.id, f", ahead of {placed.before}" if placed.before else ""
    kept = f"Keep {name} in shadow, with the sentence as its reason"
    backtest = f"Backtest the last {BACKTEST_DAYS} days with {name} on, and link the report"
    return [
        PlannedCall("policy.add", f"Add {name} in shadow{place}" if placed.is_new else kept),
        PlannedCall("policy.backtest", backtest),
    ]


def plan_in(change: ChangeRequest) -> Plan | None:
    return msgspec.convert(change.body, Plan) if change.kind == DRAFT else None


class _Drafted(Kind):
    access = ADMINISTER_CONTENT  # the backtest runs as the approver

    def check(self, context: Context, change: ChangeRequest, old: Policy, new: Policy) -> None:
        context.folder.load()  # or the rule would be added, and the backtest then fail
        placing.check_plan(old, new, change.body["rule"]["id"])

    def afterwards(self, context: Context, change: ChangeRequest) -> dict[str, Json]:
        start = Start(promote=change.body["rule"]["id"], since=f"{BACKTEST_DAYS}d", limit=1)
        return {"backtest": start_backtest(context, start).id}


KIND = _Drafted()
