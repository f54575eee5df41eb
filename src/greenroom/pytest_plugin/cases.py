"""A case file as a collector, and each of its cases as a test."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
import typer

from greenroom.app.tenant import limits_from
from greenroom.app.testing.suite import Suite, run_suite
from greenroom.app.testing.testing import Way
from greenroom.cli.options import TENANT
from greenroom.cli.session import session
from greenroom.cli.test.command import TOOLS_BY_MODE, tenants_policy
from greenroom.core.errors import GreenroomError
from greenroom.evals.results import CaseResult, Mode, Outcome
from greenroom.evals.suite_report import holds, is_unwritten
from greenroom.reports.testing.wording import as_text, visible
from greenroom.store.files.plugin_folder import PluginFolder


class Batch:
    """One plugin's cases. The first test that needs its result runs all that were selected."""

    def __init__(self, root: Path, config: pytest.Config) -> None:
        self._root = root
        is_live, records = config.getoption("greenroom_live"), config.getoption("greenroom_record")
        mode: Mode = "record" if records else "live" if is_live else "replay"
        allows_stale = config.getoption("greenroom_allow_stale")
        self.way = Way(mode, TOOLS_BY_MODE[mode], allow_stale=allows_stale)
        # Each worker of pytest-xdist sees every test, and would pay for the others' too.
        self._one_by_one = mode != "replay" and hasattr(config, "workerinput")
        self._results: dict[str, CaseResult] = {}
        self.lines: dict[Path, dict[str, int]] = defaultdict(dict)  # by file, then by case

    def load(self) -> None:
        plugin = PluginFolder(self._root, limits_from(os.environ)).load()
        for case, place in plugin.case_places.items():
            self.lines[self._root / place.file][case] = place.line or 1

    def result_of(self, item: "CaseItem") -> CaseResult:
        if item.case not in self._results:
            selected = [] if self._one_by_one else item.session.items
            ids = {one.case for one in selected if isinstance(one, CaseItem) and one.batch is self}
            self._results.update((one.id, one) for one in self._off_any_loop(ids | {item.case}))
        gone = CaseResult(id=item.case, outcome=Outcome.ERRORED, message="it is no longer there")
        return self._results.setdefault(item.case, gone)

    def _off_any_loop(self, ids: set[str]) -> list[CaseResult]:
        """Another plugin, such as Playwright's, may keep an event loop running in this thread."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(self._run, ids).result()
        return self._run(ids)

    def _run(self, ids: set[str]) -> list[CaseResult]:
        """From the working folder, so that the commands that it offers can be copied."""
        here = Path.cwd()
        root = self._root.relative_to(here) if self._root.is_relative_to(here) else self._root
        try:
            with session(root, TENANT) as run:
                policy = tenants_policy(run, self.way.tools)
                return run_suite(run.context, Suite(self.way, tenants_policy=policy, ids=ids)).cases
        except typer.Exit as stopped:  # raised while the session handles the error
            said = str(stopped.__context__)
            return [CaseResult(id=one, outcome=Outcome.ERRORED, message=said) for one in ids]


_BATCHES = pytest.StashKey[dict[Path, Batch]]()


class CaseFile(pytest.File):
    def __init__(self, *, root: Path, **given: Any) -> None:
        super().__init__(**given)
        self._root = root

    def collect(self) -> Iterator[pytest.Item]:
        """The problems of all the plugin's files are told once, at its first."""
        batches = self.config.stash.setdefault(_BATCHES, {})
        if self._root not in batches:
            batches[self._root] = Batch(self._root, self.config)
            try:
                batches[self._root].load()
            except GreenroomError as error:
                raise self.CollectError(visible(str(error))) from None
        batch = batches[self._root]
        for case, line in batch.lines[self.path].items():
            yield CaseItem.from_parent(self, name=visible(case), case=case, line=line, batch=batch)


class CaseItem(pytest.Item):
    def __init__(self, *, case: str, line: int, batch: Batch, **given: Any) -> None:
        super().__init__(**given)
        self.case, self.batch, self._line = case, batch, line

    def setup(self) -> None:
        """What fails here is an error to pytest, which is what an errored case is."""
        result = self.batch.result_of(self)
        if is_unwritten(result):
            pytest.skip(f"{self.name}: {result.message}")
        if result.outcome is Outcome.ERRORED:
            pytest.fail(as_text([result]), pytrace=False)

    def runtest(self) -> None:
        result = self.batch.result_of(self)
        if not holds(result, allow_stale=self.batch.way.allow_stale):
            pytest.fail(as_text([result]), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._line - 1, self.name
