"""Runs a release's checks in turn. One that cannot run is a row, and the rest go on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from greenroom.app.context import Context
from greenroom.app.operation import without_quotes
from greenroom.app.plugins.gate.cases import Replayed, kind_of
from greenroom.app.plugins.versions import Opened, context_of
from greenroom.app.policy.drafts import Draft
from greenroom.app.releasing import of_comparison, of_plugin, of_policy, of_scorecard, of_traffic
from greenroom.app.releasing.inputs import Inputs, settings_of, thresholds_of
from greenroom.core.errors import GreenroomError
from greenroom.core.sealed import RELEASE_EVIDENCE, Provenance
from greenroom.reports.release.checks.backtest import Backtested
from greenroom.reports.release.checks.build import Build
from greenroom.reports.release.checks.cases import Tests
from greenroom.reports.release.checks.comparison import Compared
from greenroom.reports.release.checks.files import Files
from greenroom.reports.release.checks.lint import Lint
from greenroom.reports.release.checks.paths import Paths
from greenroom.reports.release.checks.quality import Quality
from greenroom.reports.release.checks.scorecard import Scored
from greenroom.reports.release.report import SCHEMA, AnyCheck, ReleaseReport, Subject
from greenroom.reports.release.verdict import CHECKS
from greenroom.spec.plugin import Plugin
from greenroom.store.audit import head_before
from greenroom.store.past_jobs import count_jobs
from greenroom.store.policies import Version

PROFILE = "evals/profile.json"
C = TypeVar("C", bound=AnyCheck)


@dataclass
class Checking:
    context: Context
    candidate: Opened
    baseline: Opened | None
    inputs: Inputs
    present: Version
    provenance: Provenance
    warnings: list[str]
    on_check: Callable[[str, int], None] = lambda _title, _done: None
    _checks: list[AnyCheck] = field(default_factory=list)
    _listed: Opened | None = None
    _replayed: Replayed | None = None

    def run(self) -> ReleaseReport:
        """With its rows, and as yet no verdict."""
        context, plugin = self.context, _loaded(self.candidate) or Plugin()
        self._attempt(Files, self._files)
        if self._listed is None:
            why = "the revision cannot run"
            self._checks += [kind(skipped=why) for kind in CHECKS[1:]]
        else:
            self._of_what_runs(self._listed)
        asked = thresholds_of(settings_of(plugin), self.inputs)
        notes = list(self.warnings)
        if self._listed and self.baseline and (before := _loaded(self.baseline)):
            lowered = asked.below(thresholds_of(settings_of(before), Inputs()))
            notes += [f"It asks less than its baseline: {', '.join(lowered)}."] if lowered else []
            if looser := plugin.about.limits.looser_than(before.about.limits):
                notes.append(f"Its limits are looser than its baseline's: {', '.join(looser)}.")
        subject = Subject(
            plugin=self.candidate.folder.name_of(plugin),
            revision=self.candidate.revision,
            policy=of_policy.policy_named(context, self.present, self.inputs.policy),
            audit_head=_audit_head(context),
            jobs_from=self._jobs_from(),
        )
        return ReleaseReport(
            schema=SCHEMA,
            provenance=self.provenance,
            retention=RELEASE_EVIDENCE,
            subject=subject,
            thresholds=asked,
            notes=notes,
            checks=self._checks,
        )

    def _of_what_runs(self, version: Opened) -> None:
        context, inputs = self.context, self.inputs
        listed, named = context_of(context, version), version.folder.load().about.release
        self._attempt(Build, lambda: of_plugin.build(version))
        self._attempt(Tests, self._tests)
        replayed = self._replayed or Replayed([], None)
        passed = {one.id for one in replayed.results if kind_of(one) == "passed"}
        self._attempt(Quality, lambda: of_traffic.quality(listed, inputs.profile, passed))
        self._attempt(Paths, self._paths)
        self._attempt(Lint, lambda: of_policy.lint(listed, self.present, inputs))
        self._attempt(Compared, self._comparison)
        self._attempt(Backtested, lambda: of_policy.backtest(listed, self.present, inputs))
        commit = self.provenance.commit
        self._attempt(
            Scored, lambda: of_scorecard.scorecard(inputs.scorecard, named.scorecard, commit)
        )

    def _attempt(self, kind: type[C], measure: Callable[[], C]) -> None:
        self.on_check(kind.title, len(self._checks))
        try:
            self._checks.append(measure())
        except GreenroomError as error:
            self._checks.append(kind(error=str(without_quotes(error.diagnostics[0]))))

    def _files(self) -> Files:
        check, self._listed = of_plugin.files_and_sources(self.context, self.candidate)
        return check

    def _tests(self) -> Tests:
        within, installed = context_of(self.context, self.candidate), set()
        with suppress(GreenroomError):
            installed = set(self.baseline.program().lines if self.baseline else ())
        self._replayed = of_plugin.replay(within, installed)
        return of_plugin.tests(within, self._replayed)

    def _paths(self) -> Paths:
        if self._replayed is None:
            return Paths(skipped="the tests could not run")
        return of_plugin.paths(context_of(self.context, self.candidate), self._replayed)

    def _comparison(self) -> Compared:
        if self.inputs.compare and self._replayed and self._replayed.has_failures:
            return Compared(skipped="no model was called, as a case does not pass its replay")
        live = self.inputs.compare
        return of_comparison.comparison(self.context, self.baseline, self.candidate, live=live)

    def _jobs_from(self) -> Literal["store", "files", "profile"] | None:
        if self.inputs.profile:
            return "profile"
        return "files" if self.context.files else "store" if has_jobs(self.context) else None


def has_jobs(context: Context) -> bool:
    with context.store().reading() as connection:
        return bool(count_jobs(connection, 0))


def exported_profile(context: Context) -> Draft | None:
    """The folder's own, which stands in where there are no jobs."""
    text = None if has_jobs(context) else context.folder.read_text(PROFILE)
    return None if text is None else Draft(text=text, file=PROFILE)


def _loaded(version: Opened) -> Plugin | None:
    try:
        return version.folder.load()
    except GreenroomError:
        return None


def _audit_head(context: Context) -> str | None:
    if not context.tenant.has_store:
        return None
    with context.store().reading() as connection:
        return "{}:{}".format(*head_before(connection, 0))
