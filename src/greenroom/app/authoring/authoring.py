"""The operation that takes a brief through screen, draft, readiness and build."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta, Struct

from greenroom.app.authoring.desk import Desk, live_models
from greenroom.app.cases.versions import version_of
from greenroom.app.context import Context
from greenroom.app.drafting.model import model_to_use
from greenroom.app.operation import Name, Request, operation
from greenroom.app.workspace.editing import Writing, write_file
from greenroom.app.workspace.reading import NO_FILE
from greenroom.authoring.build import QualityReport
from greenroom.authoring.corpus.observed import Outcome
from greenroom.authoring.drafting.answering import answered
from greenroom.authoring.drafting.asking import SECONDS, Asked, Drafter, Exchange, ModelFailure
from greenroom.authoring.drafting.clauses import prose_of
from greenroom.authoring.drafting.codes import Family, family_of
from greenroom.authoring.drafting.draft import OPEN, Draft
from greenroom.authoring.drafting.readiness import Issue, readiness
from greenroom.authoring.drafting.screen import HEURISTICS, LITERAL_SECRET, Concern, screen
from greenroom.authoring.drafting.skeleton import from_brief, left_out_of
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean, warning
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.core.phrasing import shortened
from greenroom.spec.program import RUNNABLE_NAME

LONGEST_BRIEF = 4000  # characters
_MOST_SECONDS_ON_AN_EDGE = 180  # for each of three calls: its client waits ten minutes
Answer = Annotated[str, Meta(max_length=10_000)]


class AuthorRequest(Request):
    name: Name  # of the flow
    brief: str
    draft: str | None = None  # to go on from: an earlier result's, or an example's flow
    use_model: bool = False  # for a new draft; else the brief's words are ranked
    model: Name | None = None  # an edge refuses it
    seconds: Annotated[int, Meta(ge=1, le=3600)] = SECONDS  # for one call of the model
    answers: Annotated[dict[str, Answer], Meta(max_length=200)] = {}  # by slot
    despite: list[Name] = []  # heuristics that a person has judged wrong about this brief
    save: bool = False  # write flows/NAME.yaml if it builds
    replace: bool = False  # even if there is one


class Authored(Struct, kw_only=True):
    name: str
    file: str
    outcome: Outcome
    failure_family: Family | None = None
    concerns: list[Concern] = []  # of the heuristics
    issues: list[Issue] = []  # the most pressing first
    refused: dict[str, Diagnostic] = {}  # the answers that were not taken, by slot
    warnings: list[Diagnostic] = []
    draft: str | None = None  # with `<ask>` in each open slot
    build: QualityReport | None = None
    written: bool = False
    drafted_by: Literal["model", "ranking", "given"] | None = None
    model: str | None = None
    model_failure: ModelFailure | None = None
    why: str | None = None  # the model gave no draft
    transcript: list[Exchange] = []


@operation("flow.author", ADMINISTER)
def author_flow(context: Context, request: AuthorRequest) -> Authored:
    """Draft a flow from a brief, or go on with a draft, and build it once no question is open.
    Only a flow that builds is written, and never any other file. A model is sent the brief and
    the functions that fit it best."""
    _check(request)
    name, file = request.name, f"flows/{request.name}.yaml"
    if concerns := [one for one in screen(request.brief) if one.code not in request.despite]:
        family: Family = "unsafe_brief"
        return Authored(
            name=name, file=file, outcome="seed_fail", failure_family=family, concerns=concerns
        )
    if request.save:
        _require_room(context, request)
    desk = Desk(context.folder, context.limits, name)
    result = Authored(name=name, file=desk.file, outcome="seed_fail", failure_family="seed_error")
    draft = _drafted(context, request, desk, result)
    if draft is None:
        return result
    draft, result.refused = answered(draft, request.answers, desk.palette)
    result.draft, result.issues = draft.text, readiness(draft, desk.palette)
    result.warnings = _warnings(draft, desk)
    if result.issues:
        result.outcome, result.failure_family = "needs_input", family_of(result.issues[0].code)
        return result
    result.build = desk.build(draft)
    if not result.build.passed:
        result.outcome, result.failure_family = "build_fail", "build_error"
        return result
    result.outcome, result.failure_family = "pass", None
    if request.save and not result.refused:
        _save(context, request, desk.file, draft.text)
        result.written = True
    return result


def check_name(name: str) -> None:
    if not RUNNABLE_NAME.fullmatch(name):
        fix = "use up to 100 letters, digits and _ . -"
        raise GreenroomError.of("bad-name", f"{name[:100]!r} is no name for a flow", fix)


def _check(request: AuthorRequest) -> None:
    check_name(request.name)
    if len(request.brief) > LONGEST_BRIEF:
        message = f"the brief has {len(request.brief):,} characters, of {LONGEST_BRIEF:,} at most"
        raise GreenroomError.of("too-long", message, "say only what one flow should do")
    if "\0" in request.brief:
        raise GreenroomError.of("not-text", "the brief is not text", "save it as plain text")
    for code in request.despite:
        if code == LITERAL_SECRET:
            fix = "take it out, and bind its variable's name in tools.yaml"
            raise GreenroomError.of("usage", "a brief with a secret is never drafted from", fix)
        if code not in HEURISTICS:
            fix = did_you_mean(code, HEURISTICS) or f"there are {', '.join(HEURISTICS)}"
            raise GreenroomError.of("usage", f"there is no heuristic {code!r}", fix)


def _require_room(context: Context, request: AuthorRequest) -> None:
    file = context.folder.find(f"flows/{request.name}")
    if file and file.lower().endswith(".json"):
        fix = "choose another name, or delete it first"
        raise ConflictError.of("exists", "this flow is in JSON", fix, Place(file))
    if file and not request.replace:
        fix = "choose another name, or ask to replace it (--force)"
        raise ConflictError.of("exists", "there is such a flow already", fix, Place(file))


def _drafted(context: Context, request: AuthorRequest, desk: Desk, into: Authored) -> Draft | None:
    """Notes in the result how it came about."""
    if request.draft is not None:
        into.drafted_by = "given"
        return Draft.read(request.draft, "draft.yaml", context.limits)
    if not (request.use_model and prose_of(request.brief)):
        into.drafted_by = "ranking"
        return from_brief(request.brief, desk.palette)
    model = model_to_use(context, request.model, "flows, and --no-llm is not given")
    seconds = min(request.seconds, _MOST_SECONDS_ON_AN_EDGE) if context.is_edge else request.seconds

    async def ask() -> Asked:
        async with live_models() as models:
            drafter = Drafter(models, model, seconds)
            return await drafter.from_model(request.brief, desk.palette, desk.mistakes_in)

    context.record("flow.draft", request.name, model=model)
    with context.progress.stage(f"Asking {model}", None):
        asked = asyncio.run(ask())
    into.drafted_by, into.model, into.transcript = "model", model, asked.exchanges
    into.model_failure, into.why = asked.failure, shortened(asked.why, 400) or None
    return asked.draft


def _warnings(draft: Draft, desk: Desk) -> list[Diagnostic]:
    found = [warning("left-out", f"no step does this: “{one}”") for one in left_out_of(draft)]
    if not desk.palette.catalog.sources and any(one.get("tool") == OPEN for one in draft.steps()):
        fix = "put an OpenAPI document in openapi/ and run `greenroom init`, or write tools.yaml"
        message = "the plugin has no source of functions"
        found.append(warning("no-source", message, fix=f"{fix}; then give --restart"))
    fix = "`greenroom plugin check --start` lists them"
    return found + [
        warning("unlisted", f"the functions of {source} are not known", fix=fix)
        for source in desk.palette.unlisted
    ]


def _save(context: Context, request: AuthorRequest, file: str, text: str) -> None:
    old = context.folder.read_text(file) if request.replace else None
    version = NO_FILE if old is None else version_of(old)
    write_file(context, Writing(file=file, text=text, version=version))
