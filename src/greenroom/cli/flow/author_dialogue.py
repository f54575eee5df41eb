"""One run of `flow author`: where it starts from, what it asks, and what it keeps for the next."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from greenroom.app.authoring.authoring import Authored, AuthorRequest, author_flow, check_name
from greenroom.app.authoring.examples import furnish, read_example
from greenroom.app.authoring.kept import KeptDraft, Origin, kept_names
from greenroom.app.context import Context
from greenroom.app.operation import checked
from greenroom.authoring.drafting.clauses import masked, prose_of
from greenroom.authoring.drafting.draft import Draft
from greenroom.authoring.drafting.readiness import BRIEF_SLOT, Issue
from greenroom.authoring.drafting.screen import screen
from greenroom.authoring.drafting.words import FILLERS
from greenroom.cli import output
from greenroom.cli.flow.author_text import print_authored
from greenroom.cli.session import ask
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError
from greenroom.core.redaction import is_secret
from greenroom.store.files.plugin_folder import PluginFolder

_A_FILE_NAME = re.compile(r"\S+\.(?:md|markdown|txt|text)|\S*/\S*", re.IGNORECASE)
_OTHER_FORMATS = {"PK\3\4": "a Word or other office file", "%PDF": "a PDF", "{\\rtf": "rich text"}


@dataclass(frozen=True, kw_only=True)
class Wishes:
    brief: str | None
    name: str | None
    example: Path | None
    no_llm: bool
    model: str | None
    seconds: int
    answers: list[str]
    despite: list[str]
    restart: bool
    force: bool
    has_transcript: bool


def _usage(message: str, fix: str) -> GreenroomError:
    return GreenroomError.of("usage", message, fix)


class Dialogue:
    def __init__(self, context: Context, wishes: Wishes) -> None:
        if wishes.model and (wishes.no_llm or wishes.example):
            raise _usage("--no-llm and --from-example ask no model", "leave out --model")
        self._context, self._wishes = context, wishes
        self._example = read_example(wishes.example, context.limits) if wishes.example else None
        self._answers = dict(map(_slot_and_value, wishes.answers))
        brief, self._name = self._brief_and_name()
        check_name(self._name)
        self._kept = KeptDraft(context.folder, self._name)
        self._origin, self._is_new = self._origin_of(self._answers.pop(BRIEF_SLOT, brief))

    def _brief_and_name(self) -> tuple[str | None, str]:
        wishes = self._wishes
        brief, stem = _brief_in(wishes.brief, self._context) if wishes.brief else (None, None)
        if self._example and wishes.example:
            brief, stem = brief or self._example.brief, wishes.example.resolve().name
        if wishes.name is not None:
            return brief, wishes.name
        if brief is not None:
            return brief, re.sub(r"[^\w.-]+", "_", stem or _first_words(brief)).strip("_.-")[:100]
        names = kept_names(self._context.folder)
        if len(names) == 1:
            return None, names[0]
        if names:
            raise _usage("several drafts are kept", f"give --name, one of {', '.join(names)}")
        raise _usage("there is no brief", 'give one, as in "Get the order with the given id"')

    def _origin_of(self, brief: str | None) -> tuple[Origin, bool]:
        """The same command again goes on with its draft, and so does one with no brief."""
        wishes, kept = self._wishes, self._kept.origin()
        way = "example" if wishes.example else "ranking" if wishes.no_llm else wishes.model
        if kept and (wishes.brief is None or way is None) and not (way and wishes.restart):
            way = way if wishes.example else kept.way
        if kept and brief in (None, kept.brief) and way == kept.way and not wishes.restart:
            return replace(kept, despite=[*kept.despite, *wishes.despite]), False
        if brief is None and kept is None:
            raise _usage(f"no draft of {self._name} is kept", "give its brief")
        if way == "example" and not self._example:
            way = "ranking" if wishes.no_llm else "model"
        return Origin(brief or (kept.brief if kept else ""), way or "model", wishes.despite), True

    def start(self) -> Authored:
        is_safe = all(one.code in self._origin.despite for one in screen(self._origin.brief))
        if self._example and self._is_new and is_safe:
            copied = furnish(self._context.folder, self._example, self._context.limits)
            if copied:
                output.say(f"Copied from the example: {', '.join(copied)}", stderr=True)
        taken = self._origin.answers
        return self._step({k: v for k, v in self._answers.items() if taken.get(k) != v})

    def _step(self, answers: dict[str, str]) -> Authored:
        origin, wishes = self._origin, self._wishes
        given = self._example.flow if self._example else None
        draft = given if self._is_new else self._kept.text()
        if draft and not self._is_new:  # a person may have edited it: name that file in errors
            Draft.read(draft, self._kept.file, self._context.limits)
        request = AuthorRequest(
            name=self._name,
            brief=origin.brief,
            draft=draft,
            use_model=origin.way != "ranking",
            model=origin.way if ":" in origin.way else wishes.model,
            seconds=wishes.seconds,
            answers=answers,
            despite=origin.despite,
            save=True,
            replace=wishes.force,
        )
        result = author_flow(self._context, checked(request))
        self._keep(result, answers)
        return result

    def _keep(self, result: Authored, answers: dict[str, str]) -> None:
        if result.transcript and self._wishes.has_transcript:
            self._kept.write_transcript(result.transcript)
        if result.draft is None:
            return
        if self._is_new and self._kept.set_aside():
            output.say(f"The draft before this one is in {self._kept.earlier}.", stderr=True)
        self._is_new = False
        self._origin.answers |= {k: v for k, v in answers.items() if k not in result.refused}
        if result.written:
            self._kept.forget()
        else:
            self._kept.keep(result.draft, self._origin)

    def prompt(self, result: Authored) -> Authored:
        """Each answer is kept at once, so Ctrl-C loses none. An empty one puts a question off."""
        put_off: set[str] = set()
        while issue := next(
            (one for one in result.issues if one.is_answerable and one.slot not in put_off), None
        ):
            said = _asked(issue)
            if said is None:
                break
            if not said:
                put_off.add(issue.slot)
            elif issue.slot == BRIEF_SLOT:
                self._origin, self._is_new = replace(self._origin, brief=said), True
                result = self._step({})
            else:
                result = self._step({issue.slot: said})
                for refusal in result.refused.values():
                    output.complain("error", str(refusal))
                result.refused = {}
        return result

    def report(self, result: Authored, as_json: bool) -> None:
        output.warn(result.warnings)
        for refusal in result.refused.values():
            output.complain("error", str(refusal))
        if not self._wishes.has_transcript:
            result.transcript = []
        if as_json:
            output.print_json(result)
        else:
            print_authored(self._context, result, self._kept, is_forced=self._wishes.force)


def _asked(issue: Issue) -> str | None:
    is_numbered = issue.code in ("missing_operation", "unplaced_value")
    numbered = {str(number): one for number, one in enumerate(issue.choices, 1) if is_numbered}
    choices = [f"  {number}. {one}" for number, one in numbered.items()]
    if issue.choices and not is_numbered:
        choices = [f"  Such as: {', '.join(issue.choices)}"]
    output.say("", (issue.question, "bold"), *choices, stderr=True)
    said = ask(f"{issue.slot}:")
    return said and numbered.get(said, said)


def _slot_and_value(answer: str) -> tuple[str, str]:
    slot, equals, value = answer.partition("=")
    if not (equals and slot.strip()):
        raise _usage("an answer is SLOT=VALUE", "write it as in steps.post.with.channel=general")
    return slot.strip(), value


def _brief_in(given: str, context: Context) -> tuple[str, str | None]:
    """Its text, and the name that its file gives it."""
    if given == "-":
        return decode(sys.stdin.buffer.read(context.limits.authored_bytes)), None
    if not (os.path.isfile(given) or _A_FILE_NAME.fullmatch(given)):  # noqa: PTH113 - a long one
        return given, None
    text = PluginFolder(Path(), context.limits).read_text(given)
    if text is None:
        raise GreenroomError.of("no-file", f"there is no file {given!r}", "check its path")
    for start, kind in _OTHER_FORMATS.items():
        if text.startswith(start):
            message = f"{given} is {kind}"
            raise GreenroomError.of("not-text", message, "save the brief as plain text or Markdown")
    path = Path(given).resolve()
    return text, path.parent.name if path.stem == "brief" else path.stem


def _first_words(brief: str) -> str:
    if is_secret("", brief):
        return "flow"
    words = re.findall(r"[^\W\d_]{2,}", masked(prose_of(brief[:1000])).lower())
    return "_".join([word for word in words if word not in FILLERS][:3]) or "flow"
