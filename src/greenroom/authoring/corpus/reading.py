"""The texts of a fixture's files to its entries. What is wrong stays with the entry it breaks."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from greenroom.authoring.corpus.declared import FixturePolicy, Variant, VariantsFile
from greenroom.authoring.corpus.fixture import POLICY, VARIANTS, Entry
from greenroom.authoring.corpus.judge import Expected
from greenroom.authoring.corpus.observed import Task
from greenroom.authoring.drafting.examples import BRIEF, REFERENCE, from_example
from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.validate import validate
from greenroom.spec.yaml.document import Document
from greenroom.spec.yaml.read import read_document

WHOLE_FILE = "(file)"  # stands for the variants of a file that cannot be read
_HOLDS = {
    BRIEF: "say in it what the flow is to do",
    REFERENCE: "put the reviewed flow there",
    POLICY: "give seed_build's expected, class and reason in it",
}


class FixtureReader:
    """`read` gives a file's text, or None where there is no such file."""

    def __init__(self, name: str, read: Callable[[str], str | None], limits: Limits) -> None:
        self._name, self._read, self._limits = name, read, limits
        self._reference_problems: list[Diagnostic] = []
        self._reference = self._text(REFERENCE, self._reference_problems)
        self.own = self._own()

    def _own(self) -> Entry:
        problems = list(self._reference_problems)
        brief = self._text(BRIEF, problems)
        document = self._document(POLICY, problems)
        entry = Entry(fixture=self._name)
        if document and (policy := validate(FixturePolicy, document, problems)):
            declared = policy.seed_build
            codes = tuple(declared.allowed_failure_codes)
            entry = replace(
                entry,
                fixture_class=declared.fixture_class,
                reason=declared.reason,
                expected=Expected(declared.expected, allowed_failure_codes=codes),
            )
        elif document and document.written("seed_build", "class") == "advisory":
            entry = replace(entry, fixture_class="advisory")
        if problems or brief is None:
            return replace(entry, problems=tuple(problems))
        return replace(entry, task=Task(brief, self._reference))

    def variants(self) -> Iterator[Entry]:
        problems: list[Diagnostic] = []
        base = Entry(fixture=self._name, fixture_class=self.own.fixture_class)
        document = self._document(VARIANTS, problems)
        listed = document and validate(VariantsFile, document, problems)
        if problems:
            yield replace(base, variant=WHOLE_FILE, problems=tuple(problems))
        if not (document and listed):
            return
        base = replace(base, provider_family=listed.provider_family)
        places: dict[str, Place] = {}
        for number, item in enumerate(document.part("variants").items(), 1):
            entry = self._variant(base, item)
            name, place = entry.variant or item.written("id"), item.place("id")
            if name in places:
                message = f"the id {name!r} is already used at line {places[name].line}"
                again = Diagnostic("repeated-name", message, place, "rename one of them")
                entry = replace(entry, task=None, problems=(*entry.problems, again))
            if not name or name in places or name.startswith("("):
                name = f"(variant {number})"
            places[name] = place
            yield replace(entry, variant=name)

    def _variant(self, base: Entry, item: Document) -> Entry:
        problems: list[Diagnostic] = []
        variant = validate(Variant, item, problems)
        if variant is None:
            return replace(base, problems=tuple(problems))
        task = Task(
            variant.brief,
            self._reference if variant.is_seeded else None,
            tuple(variant.clear_fields),
            tuple(variant.clear_slots),
        )
        if variant.is_seeded:
            problems += self._reference_problems or self._uncleared(task, item)
        return replace(
            base,
            variant=variant.id,
            variant_class=variant.variant_class,
            reason=variant.reason,
            expected=Expected(
                variant.expected_outcome,
                variant.expected_failure_family,
                tuple(variant.allowed_failure_codes),
                variant.expected_top_issue_code,
                variant.expected_top_issue_slot,
            ),
            task=None if problems else task,
            problems=tuple(problems),
        )

    def _uncleared(self, task: Task, item: Document) -> list[Diagnostic]:
        """The cleared fields and slots that the reference flow no longer has."""
        problems = []
        for key, names in (("clear_fields", task.clear_fields), ("clear_slots", task.clear_slots)):
            for number, name in enumerate(names):
                try:
                    from_example(task.reference or "", REFERENCE, self._limits, **{key: [name]})
                except GreenroomError as error:
                    at = item.place(key, number)
                    problems += [
                        replace(one, place=at) if one.code == "no-slot" else one
                        for one in error.diagnostics
                    ]
        return list(dict.fromkeys(problems))

    def _text(self, file: str, problems: list[Diagnostic]) -> str | None:
        try:
            text = self._read(file)
        except GreenroomError as error:
            problems += error.diagnostics
            return None
        if file in _HOLDS and not (text or "").strip():
            message = "there is no such file" if text is None else "this file is empty"
            problems.append(Diagnostic("no-file", message, Place(file), _HOLDS[file]))
            return None
        return text

    def _document(self, file: str, problems: list[Diagnostic]) -> Document | None:
        text = self._text(file, problems)
        known = len(problems)
        document = None if text is None else read_document(text, file, self._limits, problems)
        return document if len(problems) == known else None
