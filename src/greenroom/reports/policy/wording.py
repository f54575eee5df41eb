"""Rules and their figures in words, the same on a terminal and on a page."""

import json

from greenroom.core.figures import amount, count, percent
from greenroom.policy.load import RuleLoad
from greenroom.policy.report import Report
from greenroom.policy.rules import ORIGIN_DEFAULT, Earlier, Rule
from greenroom.policy.situation import Situation

VERDICTS = {
    "loosens": "This loosens the policy.",
    "tightens": "This tightens the policy: no call is looser, and some are stricter.",
    "same": "Every call is decided the same.",
    "may_loosen": "This may loosen the policy.",
}


def decider(rule: str | None) -> str:
    return rule or "class default"


def in_short(rule: Rule) -> str:
    return f"{rule.action.word} {rule.match}" + (f" when {rule.when}" if rule.when else "")


def qualifiers(rule: Rule) -> list[str]:
    """All that narrows a rule or goes with it, bar its pattern, condition, mode and reason."""
    parts = [f"in the plugin {rule.plugin}"] if rule.plugin else []
    parts += [f"for {' or '.join(rule.kinds)} sources"] if rule.kinds else []
    parts += [f"called by {' or '.join(rule.callers)}"] if rule.callers else []
    parts += [f"unless {name} came from {' or '.join(ok)}" for name, ok in rule.origins.items()]
    parts += ["for an address of untrusted origin"] if rule.preset == ORIGIN_DEFAULT else []
    parts += [f"after {', then '.join(map(earlier, rule.sequence))}"] if rule.sequence else []
    parts += [f"until {rule.expires}"] if rule.expires else []
    parts += [f"answered within {rule.deadline}"] if rule.deadline else []
    parts += [f"escalating {','.join(rule.escalation)}"] if rule.escalation else []
    parts += [f"confirming {rule.confirm}"] if rule.confirm else []
    parts += [f"decided by {' or '.join(rule.deciders)}"] if rule.deciders else []
    return parts + (["never by the job's starter"] if rule.not_starter else [])


def stamps(rule: Rule) -> str:
    named = {"proposed": rule.proposed_by, "approved": rule.approved_by}
    return ", ".join(f"{done} by {who}" for done, who in named.items() if who)


def earlier(step: Earlier) -> str:
    words = [step.match, step.function_class and f"class:{step.function_class}"]
    return "+".join(filter(None, [*words, step.level and f"level:{step.level}"]))


def situation(example: Situation) -> str:
    facts = {
        "at": example.at,
        "by the agent": example.agent,
        "in the plugin": example.plugin,
        "started by": example.user,
        "with the role": example.role,
        "in the teams": ", ".join(example.teams),
        "at the level": example.level,
        "after": ", ".join(example.after),
    }
    parts = [f"{example.function} {json.dumps(example.args, ensure_ascii=False)}"]
    parts += ["in a tainted job"] if example.tainted else []
    parts += [f"{words} {value}" for words, value in facts.items() if value]
    return ", ".join(parts + [f"{name} from {one}" for name, one in example.origins.items()])


def per_day(rate: float) -> str:
    return "<0.1" if 0 < rate < 0.05 else f"{rate:,.1f}"


def bounded(row: RuleLoad, figure: str) -> str:
    return f"at most {figure}" if row.upper_bound else figure


def self_check(report: Report) -> str:
    if report.self_check is None:
        return "not measured, as no job has recorded decisions"
    jobs = count(report.self_checked, "job")
    return f"{percent(report.self_check)} of {jobs} with recorded decisions came out the same again"


def covered(report: Report) -> str:
    said = f"{report.jobs:,} of {count(report.jobs + report.left_out, 'job')} decided again"
    said += f", {report.left_out:,} left out" if report.left_out else ""
    return said + (
        f"; {report.untimed:,} have no time, and are in every window" if report.untimed else ""
    )


def baseline(report: Report) -> str:
    recorded = "recorded decisions, or else " if report.self_checked else ""
    if report.against == "ungated":
        return f"{recorded}no policy at all"
    return recorded + (f"version {report.version}" if report.version else "the default policy")


def outcome(report: Report) -> str:
    if not report.jobs:
        return "No job could be decided again."
    said = f"{report.changed_jobs:,} of {count(report.jobs, 'job')} would change"
    if not report.changed_jobs:
        return f"{said}."
    said += f" ({percent(report.changed_jobs / report.jobs)})"
    sides = {"stricter": report.stricter, "looser": report.looser}
    said += ": " + ", ".join(f"{jobs:,} {word}" for word, jobs in sides.items() if jobs)
    return said + (
        "." if report.money is None else f". Money in those calls: {amount(report.money)}."
    )
