"""A drafted rule's plan on a terminal."""

from greenroom.app.drafting.plans import Plan
from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.cli.policy.text import action_word, rule_line
from greenroom.policy.drafting.examples import Example
from greenroom.reports.policy.wording import situation


def print_plan(plan: Plan) -> None:
    output.say(
        (plan.in_words, "bold"),
        ["  ", *rule_line(plan.rule)],
        (f"  “{plan.rule.reason}”" + (f", drafted by {plan.model}" if plan.model else ""), "dim"),
    )
    for caught, title in ((True, "It would catch"), (False, "It would not catch")):
        if examples := [one for one in plan.examples if one.caught == caught]:
            output.heading(title, "made-up calls")
            output.table((), map(_row, examples))
    output.heading("The plan")
    output.say(*(f"  {number}. {call.summary}" for number, call in enumerate(plan.calls, 1)))
    if plan.cautions:
        output.say("", *((one, "yellow") for one in plan.cautions))


def _row(example: Example) -> list[Line]:
    turn = [action_word(example.was), " → "] if example.was != example.now else []
    error = f"the condition errors: {example.error}" if example.error else ""
    return [[*turn, action_word(example.now)], situation(example.call), (error, "dim")]
