"""Rules, warnings and verdicts on a terminal."""

from collections.abc import Sequence

from greenroom.cli import output
from greenroom.cli.output import Piece
from greenroom.core.decision import Action
from greenroom.policy.change_request import Weakening
from greenroom.policy.diff import Difference
from greenroom.policy.lint import LintWarning
from greenroom.policy.rules import Rule
from greenroom.reports.policy import wording

_STYLES = {Action.ALLOW: "green", Action.ASK: "yellow", Action.DENY: "red"}


def action_word(action: Action) -> Piece:
    return action.word, _STYLES[action]


def rule_line(rule: Rule) -> list[Piece]:
    more = "".join(f", {part}" for part in wording.qualifiers(rule))
    return [
        action_word(rule.action),
        f" {rule.match}",
        f" when {rule.when}" if rule.when else "",
        (", in shadow" * rule.is_shadow + more, "dim"),
    ]


def print_warnings(warnings: Sequence[LintWarning]) -> None:
    for one in warnings:
        output.say(
            "",
            [("warning ", "yellow"), (one.rule, "bold"), f"  {one.title}: {one.match}"],
            f"    {one.message}",
            output.command(one.fix),
        )


def print_effect(difference: Difference) -> None:
    output.say((wording.VERDICTS[difference.verdict], "bold"))
    _print_example(difference)
    if difference.reason:
        output.say(f"  {difference.reason}")


def print_weakenings(weakenings: Sequence[Weakening]) -> None:
    for one in weakenings:
        output.say(f"  - {one.message}")
        _print_example(one, "    ")


def _print_example(found: Difference | Weakening, indent: str = "  ") -> None:
    example, old, new = found.example, found.old, found.new
    if example and old and new:
        output.say(
            [indent, wording.situation(example)],
            [indent, "was ", action_word(old.decision), (f" ({wording.decider(old.rule)})", "dim")],
            [indent, "now ", action_word(new.decision), (f" ({wording.decider(new.rule)})", "dim")],
        )


def print_notes(notes: Sequence[str]) -> None:
    if notes:
        output.say("", *((note, "dim") for note in notes))
