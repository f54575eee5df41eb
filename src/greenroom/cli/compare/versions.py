"""`greenroom compare AGENT`: here, or on the edge with the caller's files."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from greenroom.app.comparing.drafts import compare_draft, usual_baseline
from greenroom.app.comparing.interruption import Interrupted
from greenroom.app.comparing.operations import (
    Named,
    Page,
    Query,
    Sent,
    Start,
    list_comparisons,
    show_comparison,
    start_comparison,
    stop_comparison,
)
from greenroom.app.comparing.plan import Plan
from greenroom.app.context import Context
from greenroom.app.plugins.versions import (
    DRAFT,
    HEAD,
    INSTALLED,
    Opened,
    opened,
    opened_commit,
    opened_folder,
)
from greenroom.cli import output
from greenroom.cli.session import Session, session
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.figures import moment, timestamp
from greenroom.evals.comparing.report import Comparison
from greenroom.reports.comparing.wording import headline

_DIGEST = re.compile("[0-9a-f]{4,16}")
_PAUSE_SECONDS = 0.4


def compare_versions(
    plugin: Path,
    tenant: str,
    agent: str | None,
    baseline: str | None,
    draft: str | None,
    plan: Plan,
) -> Comparison:
    with session(plugin, tenant) as run:
        after = find_version(run, draft or DRAFT)
        before = None if baseline is None else find_version(run, baseline)
        if run.edge:
            start = Start(
                agent=agent,
                baseline=None if before is None else as_sent(before),
                draft=as_sent(after),
                plan=plan,
            )
            return _followed(run, run.call(start_comparison, start).id, stops_it=True)
        context = run.context
        after = opened(context, after) if isinstance(after, str) else after
        before = opened(context, before) if isinstance(before, str) else before
        return compare_draft(context, agent, before or _baseline(context, after), after, plan)


def stored_comparison(plugin: Path, tenant: str, comparison: str) -> Comparison:
    with session(plugin, tenant) as run:
        return _followed(run, comparison, stops_it=False)


def print_list(plugin: Path, tenant: str, agent: str | None, as_json: bool) -> None:
    with session(plugin, tenant) as run:
        listed = run.call(list_comparisons, Page(agent=agent, limit=0 if as_json else 20))
    if as_json or not listed.total:
        output.report(listed, as_json, "No comparison is stored.")
        return
    rows = [
        (
            one.id,
            one.agent,
            headline(one.totals) if one.totals else one.status.capitalize(),
            f"{one.baseline} → {one.draft}",
            moment(timestamp(one.started_at)),
        )
        for one in listed.comparisons
    ]
    output.table(("Comparison", "Agent", "Verdict", "Versions", "Started"), rows)


def find_version(run: Session, name: str) -> Opened | str:
    """What is on this machine is opened. Text is a name that the store knows."""
    context = run.context
    if os.path.isdir(name):  # noqa: PTH112 - Path's raises on a name that is too long
        is_own = run.edge is None and Path(name).samefile(context.root)
        return DRAFT if is_own else opened_folder(context, Path(name))
    if name in (DRAFT, HEAD, INSTALLED):
        return name
    try:
        return opened_commit(context, name)
    except GreenroomError as error:
        if _DIGEST.fullmatch(name):
            return name
        message = f"it is no folder and no revision; as a commit, {error.diagnostics[0].message}"
        raise NotFoundError.of("no-version", message, at=Place(name)) from None


def _baseline(context: Context, draft: Opened) -> Opened:
    try:
        return usual_baseline(context, for_own_folder=draft.is_draft)
    except NotFoundError:
        with suppress(GreenroomError):
            return opened_commit(context, "HEAD")
        raise


def as_sent(version: Opened | str) -> Sent | str:
    if isinstance(version, str):
        return version
    return Sent(version.label[-300:], dict(version.snapshot))


def _followed(run: Session, comparison: str, *, stops_it: bool) -> Comparison:
    try:
        _wait(run, comparison)
    except KeyboardInterrupt:
        if not stops_it:
            raise
        run.call(stop_comparison, Named(id=comparison))
        _wait(run, comparison)
        raise Interrupted(_report(run, comparison)) from None
    return _report(run, comparison)


def _report(run: Session, comparison: str) -> Comparison:
    shown = run.call(show_comparison, Query(id=comparison))
    if shown.report is None:
        raise GreenroomError(*filter(None, [shown.entry.problem]))
    return shown.report


def _wait(run: Session, comparison: str) -> None:
    asked = Query(id=comparison, rows=False)
    entry = run.call(show_comparison, asked).entry
    while entry.is_under_way:
        total, shown = entry.total, 0
        with run.context.progress.stage("Comparing", total) as advance:
            while entry.is_under_way and entry.total == total:
                advance(entry.done - shown)
                shown = entry.done
                time.sleep(_PAUSE_SECONDS)
                entry = run.call(show_comparison, asked).entry
