"""Sends a corpus's briefs through the pipeline with a model as the drafter."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from greenroom.app.authoring.desk import Desk, live_models
from greenroom.app.authoring.kept import as_json
from greenroom.app.corpus.fixtures import Corpus
from greenroom.app.corpus.pipeline import Attempt, run_pipeline
from greenroom.app.testing.secrets import secrets_in
from greenroom.authoring.corpus.fixture import Entry
from greenroom.authoring.corpus.observed import Observed, Task
from greenroom.authoring.corpus.rows import row_of
from greenroom.authoring.drafting.asking import REPAIRS, SECONDS, Asked, Drafter
from greenroom.authoring.drafting.codes import PROMPT_VERSION, READINESS_VERSION
from greenroom.authoring.drafting.draft import Draft
from greenroom.authoring.drafting.evaluation.drift import by_operation, operations_of
from greenroom.authoring.drafting.evaluation.recorded import (
    Player,
    Recorded,
    Recorder,
    UnrecordedError,
)
from greenroom.authoring.drafting.evaluation.report import SCHEMA, AuthoringEval, recompute
from greenroom.authoring.drafting.evaluation.rows import (
    EvalRow,
    Source,
    concluded,
    is_about_its_reference,
)
from greenroom.authoring.drafting.evaluation.scanning import credentials_in
from greenroom.authoring.drafting.examples import REFERENCE
from greenroom.authoring.drafting.palette import Palette
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.names import matches
from greenroom.core.phrasing import shortened
from greenroom.core.sealed import LOCAL_EPHEMERAL, Provenance
from greenroom.runtime.ports import Models
from greenroom.store.files.plugin_folder import PluginFolder

ANSWERS, REPORT = "answers.json", "authoring-eval.json"


@dataclass(frozen=True, kw_only=True)
class Plan:
    out: Path
    model: str
    recorded: Recorded | None = None  # answers in the model's place
    include_variants: bool = False
    only: tuple[str, ...] = ()
    seconds: int = SECONDS
    repairs: int = REPAIRS


def read_recorded(file: Path, limits: Limits) -> Recorded:
    text = PluginFolder(Path(), limits).read_text(str(file))
    fix = f"name the {ANSWERS} that a live run wrote"
    if text is None:
        raise GreenroomError.of("no-file", "there is no such file", fix, Place(str(file)))
    try:
        return msgspec.json.decode(text, type=Recorded)
    except (msgspec.DecodeError, RecursionError) as error:
        message = f"these are no recorded answers: {error}"
        raise GreenroomError.of("bad-answers", message, fix, Place(str(file))) from None


def chosen_entries(corpus: Corpus, plan: Plan) -> list[tuple[Entry, PluginFolder]]:
    entries = list(corpus.entries(include_variants=plan.include_variants))
    names = [entry.name for entry, _ in entries]
    for pattern in plan.only:
        if not any(matches(pattern, name) for name in names):
            fix = did_you_mean(pattern, names) or "a variant needs --include-variants"
            raise GreenroomError.of("no-fixture", f"no row is named {pattern!r}", fix)
    patterns = plan.only or ("*",)
    return [one for one in entries if any(matches(pattern, one[0].name) for pattern in patterns)]


class Evaluation:
    """Each row's files, and a live run's answers, are written as soon as the row is known."""

    def __init__(self, plan: Plan, limits: Limits) -> None:
        self._plan, self._limits = plan, limits
        self._source: Source = "recorded" if plan.recorded else "live"
        self._recording = Recorded(model=plan.model)
        self._out = PluginFolder(plan.out, limits)
        self._held = secrets_in(os.environ)
        self._loop = asyncio.Runner()

    def run(
        self,
        entries: list[tuple[Entry, PluginFolder]],
        provenance: Provenance,
        told: Callable[[EvalRow], None],
    ) -> AuthoringEval:
        rows = []
        with self._provider() as live:
            for entry, folder in entries:
                rows.append(concluded(self._row(entry, folder, live)))
                told(rows[-1])
        provider, _, model = self._plan.model.partition(":")
        report = AuthoringEval(
            schema=SCHEMA,
            provenance=provenance,
            retention=LOCAL_EPHEMERAL,
            provider=provider,
            model=model,
            source=self._source,
            prompt_version=PROMPT_VERSION,
            readiness_classifier_version=READINESS_VERSION,
            include_variants=self._plan.include_variants,
            only=list(self._plan.only),
            rows=rows,
        )
        own = {ANSWERS: as_json(self._recording), REPORT: as_json(recompute(report))}
        found = dict.fromkeys(
            Place(REPORT) if one.file == REPORT else one for one in credentials_in(own, self._held)
        )
        return recompute(replace(report, credential_findings=list(found)))

    @contextmanager
    def _provider(self) -> Iterator[Models | None]:
        """A run from recorded answers is built without one."""
        closing, is_live = AsyncExitStack(), self._source == "live"
        with self._loop:
            try:
                yield (
                    self._loop.run(closing.enter_async_context(live_models())) if is_live else None
                )
            finally:
                self._loop.run(closing.aclose())

    def _bare(self, entry: Entry, observed: Observed | None = None) -> EvalRow:
        return EvalRow(**asdict(row_of(entry, observed)), source=self._source)

    def _row(self, entry: Entry, folder: PluginFolder, live: Models | None) -> EvalRow:
        if entry.task is None or entry.expected is None:
            return self._bare(entry)
        if is_about_its_reference(entry.expected):
            return replace(self._bare(entry), not_measured="reference_only")
        takes = self._plan.recorded.takes if self._plan.recorded else {}
        models = Recorder(live) if live else Player(takes.get(entry.name))
        try:
            reference = Draft.read(folder.read_text(REFERENCE) or "", REFERENCE, self._limits)
            attempt, asked = self._attempt(entry.task.brief, folder, models)
        except UnrecordedError as error:
            why = "stale_recorded_answer" if error.is_stale else "no_recorded_answer"
            return replace(self._bare(entry), not_measured=why)
        except GreenroomError as error:
            return self._bare(replace(entry, problems=error.diagnostics))
        except Exception as error:  # a crash must not cost the rows that were paid for
            crash = Diagnostic("crash", f"Greenroom crashed on it with {type(error).__name__}")
            return self._bare(replace(entry, problems=(crash,)))
        if isinstance(models, Recorder) and models.take.answers:
            self._recording.takes[entry.name] = models.take
            self._out.write_text(ANSWERS, as_json(self._recording))
        wanted = by_operation(entry.expected.top_issue_slot, reference)
        seen = by_operation(attempt.observed.top_issue_slot, attempt.draft)
        entry = replace(entry, expected=replace(entry.expected, top_issue_slot=wanted))
        files = self._write(entry, attempt, asked)
        return replace(
            self._bare(entry, replace(attempt.observed, top_issue_slot=seen)),
            llm_call_count=len(asked.exchanges),
            generated_paths=tuple(files),
            credential_findings=tuple(credentials_in(files, self._held)),
            reference_operations=operations_of(reference),
            drafted_operations=attempt.draft and operations_of(attempt.draft),
        )

    def _attempt(self, brief: str, folder: PluginFolder, models: Models) -> tuple[Attempt, Asked]:
        """The pipeline is given the brief alone: neither the reference nor what is expected."""
        drafter = Drafter(models, self._plan.model, self._plan.seconds, self._plan.repairs)
        asked = Asked()

        def draft(task: Task, palette: Palette, limits: Limits) -> Draft:
            nonlocal asked
            mistakes_in = Desk(folder, limits, "drafted_by_a_model").mistakes_in
            asked = self._loop.run(drafter.from_model(task.brief, palette, mistakes_in))
            if asked.draft is None:
                raise GreenroomError.of(str(asked.failure), shortened(asked.why, 400))
            return asked.draft

        attempt = run_pipeline(Task(brief), folder, self._limits, draft)
        return attempt, asked

    def _write(self, entry: Entry, attempt: Attempt, asked: Asked) -> dict[str, str]:
        texts = {
            "transcript.json": as_json(asked.exchanges) if asked.exchanges else None,
            "flow.yaml": attempt.draft and attempt.draft.text,
            "quality.json": attempt.built and as_json(attempt.built.report),
        }
        folder = f"generated/{entry.fixture}" + (f"/variants/{entry.variant}" * bool(entry.variant))
        files = {f"{folder}/{name}": text for name, text in texts.items() if text}
        for name in texts:
            self._out.remove(f"{folder}/{name}")  # an earlier run's
        for file, text in files.items():
            self._out.write_text(file, text)
        return files
