"""The rows of the policy's lint and backtest, under the catalog of the revision that is checked."""

from collections import Counter
from contextlib import suppress

import msgspec

from greenroom.app.context import Context
from greenroom.app.plugins.standing import GatePlugin
from greenroom.app.policy.backtesting import Start, run_backtest
from greenroom.app.policy.drafts import Draft, read_draft, saved_version
from greenroom.app.policy.linting import lint_facts
from greenroom.app.releasing.inputs import Inputs, settings_of, unread
from greenroom.app.testing.stages import policy_for_tests
from greenroom.core.access import BACKTEST
from greenroom.core.codec import digest
from greenroom.core.errors import GreenroomError
from greenroom.policy.lint import lint as lint_rules
from greenroom.policy.rules import Policy
from greenroom.policy.stamping import stamped
from greenroom.policy.writing import as_written
from greenroom.reports.release.checks.backtest import Backtested, ChangeRow
from greenroom.reports.release.checks.lint import Lint, WarningRow
from greenroom.reports.release.report import PolicyNamed
from greenroom.store.policies import Version


def policy_digest(policy: Policy) -> str:
    """Of what it says, whoever saved it and however its file is laid out."""
    return digest(msgspec.to_builtins(as_written(stamped(policy, Policy(), None))))


def present_policy(context: Context, inputs: Inputs) -> Version:
    if inputs.present_policy is None:
        return saved_version(context)
    if context.tenant.has_store:
        message = "the store has the present policy"
        raise GreenroomError.of("usage", message, "leave out --present-policy")
    return Version(0, None, None, read_draft(context, inputs.present_policy))


def policy_named(context: Context, present: Version, draft: Draft | None) -> PolicyNamed:
    version = present.number if context.tenant.has_store else None
    named = PolicyNamed(version=version, digest=policy_digest(present.policy))
    if draft:
        with suppress(GreenroomError):  # the lint says what is wrong
            named.draft_digest = policy_digest(read_draft(context, draft))
        named.draft_file = draft.file
    return named


def lint(listed: Context, present: Version, inputs: Inputs) -> Lint:
    draft = _draft(listed, inputs)
    if draft:
        policy, which = stamped(read_draft(listed, draft), present.policy, None), draft.file
    elif present.number or inputs.present_policy:
        policy, which = present.policy, "the present policy"
    else:
        policy, file = policy_for_tests(listed)
        if file is None:
            return Lint(skipped="no policy is saved, and no policy file is named")
        which = file
    with lint_facts(listed, draft, listed.folder.load()) as facts:
        found = lint_rules(policy, facts)
    rows = [  # a row is shown under its rule's id
        WarningRow(
            rule=one.rule, code=one.code, message=one.message.replace(one.rule, "the rule", 1)
        )
        for one in found.warnings
    ]
    return Lint(
        policy=which, rules=found.rules, functions=found.functions, notes=found.notes, rows=rows
    )


def backtest(listed: Context, present: Version, inputs: Inputs) -> Backtested:
    plugin = listed.folder.load()
    asked, draft = settings_of(plugin).backtest, _draft(listed, inputs)
    if draft is None:
        return Backtested(skipped="no draft policy is named")
    if lacking := BACKTEST.lacks(listed.person):
        return Backtested(skipped=f"a backtest needs {lacking}")
    request = Start(draft=draft, against=asked.against, since=asked.since)
    under = GatePlugin(plugin, listed.folder.name_of(plugin), [])
    found = run_backtest(listed, request, present, under)
    changes = Counter((one.function, one.was, one.now, one.rule) for one in found.changed)
    return Backtested(
        stored_as=found.id or None,
        against=found.against,
        since=found.since,
        unchanged=found.jobs - found.changed_jobs,
        left_out={one.why.value: one.jobs for one in found.left_out_reasons},
        notes=[_against(found.against, bool(present.number or inputs.present_policy))],
        rows=[
            ChangeRow(function=function, was=was, now=now, rule=rule, jobs=jobs)
            for (function, was, now, rule), jobs in changes.most_common()
        ],
    )


def _against(against: str, has_policy: bool) -> str:
    policy = "the present policy" if has_policy else "the default policy, as no other is known"
    what = "every call allowed" if against == "ungated" else policy
    return f"Calls with no recorded decision are compared with {what}."


def _draft(listed: Context, inputs: Inputs) -> Draft | None:
    named = listed.folder.load().about.release.policy
    if named and inputs.policy is None:
        raise unread(named, "policy")
    return inputs.policy
