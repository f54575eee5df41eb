"""Keeping a job: what its cases would hold, the question if it went wrong, and the confirmation.

Answers and values to redact may be content, so they travel only in the form's body.
"""

import io
import re
import zipfile
from hashlib import sha256

from msgspec import structs
from starlette.responses import Response

from greenroom.app.cases.drafts import Draft
from greenroom.app.cases.keeping import (
    Download,
    KeepRequest,
    Preview,
    download_cases,
    preview_cases,
    save_cases,
)
from greenroom.core.access import ADMINISTER, KEEP
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count, percent, points
from greenroom.evals.keep import Expectation
from greenroom.server.studio.measured import Links, measure
from greenroom.server.studio.visit import Pages, Visit
from greenroom.spec.yaml import emit

_HISTORY = re.compile(r"^(  history:\n(?:(?:    .*)?\n)+)", re.MULTILINE)

pages = Pages()


@pages.get("/studio/keep/{job:path}", KEEP)
def keep(visit: Visit) -> Response:
    return _page(visit, visit.call(preview_cases, _unanswered(visit)))


@pages.post("/studio/keep/{job:path}", KEEP)
def preview_or_confirm(visit: Visit) -> Response:
    """Only the text that the person has read is kept: any other is shown to them first."""
    action = visit.form.get("action")
    if action == "save":
        visit.context.require(ADMINISTER, "writing into the draft")
    try:
        request = _answered(visit)
        preview = visit.call(preview_cases, request)
        is_read = visit.form.get("shown") == _digest(preview.draft)
        if is_read and action == "save":
            return _save(visit, request, can_verify=preview.draft.can_verify)
        if is_read and action == "download":
            return _download(visit.call(download_cases, request))
    except GreenroomError as error:
        return _page(visit, visit.call(preview_cases, _unanswered(visit)), error)
    return _page(visit, preview, has_changed=not is_read)


def _page(
    visit: Visit,
    preview: Preview,
    problem: GreenroomError | None = None,
    *,
    has_changed: bool = False,
) -> Response:
    return visit.page(
        "studio/keep/page.html",
        problem,
        preview=preview,
        draft=preview.draft,
        shown=_digest(preview.draft),
        pieces=_HISTORY.split(preview.draft.text),
        has_changed=has_changed,
        links=Links(visit),
    )


def _unanswered(visit: Visit) -> KeepRequest:
    return KeepRequest(job=visit.part("job"), by=Links(visit).selection.by)


def _answered(visit: Visit) -> KeepRequest:
    def names(field: str) -> list[str]:
        return visit.form.get(field, "").replace(",", " ").split()

    answer = visit.form_as(Expectation, calls=names("calls"), never_calls=names("never_calls"))
    lines = map(str.strip, visit.form.get("redact", "").splitlines())
    return structs.replace(
        _unanswered(visit),
        expectation=answer,
        redact=list(filter(None, lines)),
        verify=not visit.form.get("no_verify"),
    )


def _digest(draft: Draft) -> str:
    shown = "".join([draft.text, *(one.text for one in draft.recordings)])
    return sha256(shown.encode(errors="replace")).hexdigest()


def _save(visit: Visit, request: KeepRequest, *, can_verify: bool) -> Response:
    before = measure(visit).score
    kept = visit.call(save_cases, request)
    links = Links(visit)
    said = "Kept" if kept.written else "Already kept as"
    done = f"{said} {count(len(kept.cases), 'case')} in {kept.files[0]}."
    if kept.without_checks:
        done += " It covers nothing until it has checks."
        return visit.redirect(links.case(kept.without_checks[0]), done)
    after = measure(visit).score
    gain = (after or 0) - (before or 0)
    now = f"now {percent(after)} ({points(gain)} points)" if gain > 0 else percent(after)
    done += f" Coverage is {now}."
    if kept.written and request.verify and can_verify:
        return visit.page("studio/keep/kept.html", kept=kept, summary=done, links=links)
    label = f" Label: {kept.label}." if kept.written else ""
    return visit.redirect(links.to("/studio/queue"), done + label)


def _download(draft: Download) -> Response:
    """An archive to unpack in the plugin's folder. A download has no page to show its label on."""
    said = "\n".join([f"Label: {draft.label}", *draft.findings])
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr(draft.file, (emit.comment(said) if draft.can_verify else "") + draft.text)
        for recording in draft.recordings:
            files.writestr(recording.file, recording.text)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", draft.file.rpartition("/")[2].rpartition(".")[0])
    headers = {"Content-Disposition": f'attachment; filename="{name}.zip"'}
    return Response(archive.getvalue(), headers=headers, media_type="application/zip")
