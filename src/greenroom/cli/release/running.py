"""Runs a release check: here, or on the edge with the caller's files."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from greenroom.app.comparing.operations import Sent
from greenroom.app.plugins.saving import to_save
from greenroom.app.plugins.versions import DRAFT, opened
from greenroom.app.releasing.checking import Checking
from greenroom.app.releasing.inputs import Inputs, Origin, with_named_files
from greenroom.app.releasing.operations import Query, Start, show_release, start_release_check
from greenroom.app.releasing.sealing import entry_of, prepare, seal
from greenroom.app.sealing.provenance import public_path, public_words
from greenroom.cli import output
from greenroom.cli.compare.versions import as_sent, find_version
from greenroom.cli.session import Session
from greenroom.core.errors import GreenroomError
from greenroom.store.files.git_commits import checked_out
from greenroom.store.location import make_room_for

_PAUSE_SECONDS = 0.3


def check(
    run: Session, revision: str | None, baseline: str | None, inputs: Inputs, words: list[str]
) -> dict[str, bytes]:
    context = run.context
    before = None if baseline is None else find_version(run, baseline)
    origin = Origin(words=list(public_words([*words, *["--compare"] * inputs.compare], os.environ)))
    for key in ("policy", "present_policy", "profile"):
        if draft := getattr(inputs, key):
            inputs = replace(inputs, **{key: replace(draft, file=public_path(draft.file))})
    if run.edge is None:
        version = opened(context, revision or DRAFT)
        inputs = with_named_files(inputs, version.folder, context.root, context.limits)
        before = opened(context, before) if isinstance(before, str) else before
        return _here(prepare(context, version, before, inputs, origin))
    start = Start(baseline=as_sent(before) if before else None, inputs=inputs, origin=origin)
    if revision:
        start.revision = revision
    else:
        start.revision = Sent("the files that were sent", _own_files(run))
        start.inputs = with_named_files(inputs, context.folder, context.root, context.limits)
        origin.commit, origin.uncommitted_changes = checked_out(context.root)
    return followed(run, run.call(start_release_check, start).id)


def _here(checking: Checking) -> dict[str, bytes]:
    entry = entry_of(checking)
    return seal(checking.context, entry, checking.run()).files


def _own_files(run: Session) -> dict[str, str]:
    try:
        snapshot, _ = to_save(run.context, None)
    except GreenroomError as error:
        if error.diagnostics[0].code != "no-plugin":
            raise
        fix = "run this in the plugin's folder; `--revision draft` checks the edge's own"
        raise GreenroomError.of("no-plugin", error.diagnostics[0].message, fix) from None
    output.warn(snapshot.left_out)
    return dict(snapshot)


def followed(run: Session, release: str) -> dict[str, bytes]:
    shown, done = run.call(show_release, Query(id=release)), 0
    with run.context.progress.stage("Checking", shown.entry.total) as advance:
        while shown.entry.status == "running":
            advance(shown.entry.done - done)
            done = shown.entry.done
            time.sleep(_PAUSE_SECONDS)
            shown = run.call(show_release, Query(id=release))
    if shown.entry.problem:
        raise GreenroomError(shown.entry.problem)
    return {name: text.encode() for name, text in shown.files.items()}


def usual_folder(plugin: Path) -> Path:
    """With the rest of the plugin's state, which git ignores."""
    state = plugin / ".greenroom"
    make_room_for(state / ".gitignore")
    return state / "release"
