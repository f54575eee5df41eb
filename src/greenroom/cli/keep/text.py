"""What `keep` shows, as text."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from greenroom.app.cases.drafts import Draft
from greenroom.app.cases.keeping import Kept
from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import count
from greenroom.reports.coverage.wording import fold

WILL_VERIFY = "Each case then runs three times against the live model, unless you give --no-verify."


def print_turns(draft: Draft) -> None:
    lines: list[Line] = [(f"Job {draft.job} is no example to follow: {draft.doubt}.", "bold")]
    for turn in draft.turns:
        lines.append([(f"  turn {turn.number}  ", "dim"), f"“{turn.input}”"])
        if turn.calls:
            lines.append(["          ", *output.chain(fold(turn.calls), lambda _name: False)])
    output.say(*lines, stderr=True)


def print_drafts(drafts: Sequence[Draft], *, stderr: bool, asks: bool) -> None:
    """Whoever can read the plugin will be able to read this. The recordings are shown whole to
    someone who is asked: first, as they are long, so that the cases stand above the question."""
    lines: list[Line] = [""]
    for recording in (one for draft in drafts if asks for one in draft.recordings):
        lines += [(f"This recording becomes source, as {recording.file}:", "bold"), ""]
        lines.append(recording.text)
    for draft in drafts:
        lines += [(f"This becomes source, as {draft.file}:", "bold"), "", draft.text]
        lines += [_replacements(draft), *((note, "yellow") for note in draft.notes), ""]
    output.say(*lines, stderr=stderr)


def _replacements(draft: Draft) -> str:
    kinds = Counter(str(one.kind).replace("_", " ") for one in draft.replaced)
    found = ", ".join(f"{kind} ({number})" for kind, number in kinds.items())
    said = f"Replaced with placeholders: {found}." if found else "No secret or detail was found."
    return f"{said} To replace more, give --redact TEXT."


def print_kept(draft: Draft, kept: Kept, root: Path, keep_command: str) -> None:
    cases = count(len(draft.cases), "case")
    output.say(
        f"{'Already kept as' if draft.already_kept else 'Wrote'} {cases} in {root / draft.file}."
    )
    output.say(*(f"  with the recording {root / one.file}" for one in draft.recordings))
    if kept.written:
        output.say(["Label: ", (kept.label.value, "bold")], *(f"  {one}" for one in kept.findings))
    if not draft.has_checks:
        why = f", because {draft.doubt}" if draft.doubt else ""
        output.say(
            (f"It has no checks and covers nothing{why}. Add checks there, or answer:", "yellow"),
            output.command(keep_command, indent=2),
        )
