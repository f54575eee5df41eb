"""What a person should know of the cases before keeping them."""

from collections.abc import Iterator, Sequence

from greenroom.core.failure import FailureType
from greenroom.core.turns import Turn
from greenroom.evals.keep.outlines import Outline
from greenroom.evals.keep.recordings import Recorded
from greenroom.evals.recorded import Changes


def argument_notes(outlines: Sequence[Outline]) -> Iterator[str]:
    left_out: dict[str, list[str]] = {}
    for change in (change for outline in outlines for change in outline.made):
        left_out.setdefault(change.function, []).extend(change.left_out())
    for function, names in left_out.items():
        if names:
            listed = ", ".join(dict.fromkeys(names))
            yield f"Arguments of {function} that may vary are not checked: {listed}."


def flag_notes(
    outlines: Sequence[Outline], flagged: dict[FailureType, list[Turn]]
) -> Iterator[str]:
    kept = {outline.turn for outline in outlines}
    for kind, holding in flagged.items():
        if kept.isdisjoint(holding):
            number = holding[0].number
            yield (
                f"The {kind.value} flag comes from turn {number}, which is not among the cases. "
                f"Keep it too with --turn {number}."
            )


def content_notes(outlines: Sequence[Outline], changes: Changes) -> Iterator[str]:
    kept = [outline.turn for outline in outlines]
    if all(turn.input is None and all(c.arguments is None for c in turn.calls) for turn in kept):
        yield (
            "The trace holds no content, so the cases have no input or arguments. "
            "Write an input for each, or turn content capture on and keep a new job."
        )
    elif silent := [str(turn.number) for turn in kept if turn.input is None]:
        yield f"The trace holds no user's text for turn {', '.join(silent)}. Write its input."
    if any(turn.attachments or any(m.files for m in turn.history) for turn in kept):
        yield "Images and other attachments are left out of the cases."
    unanswered = (call for turn in kept for call in turn.calls if call.step.unanswered)
    for name, succeeded in dict.fromkeys((call.name, call.succeeded) for call in unanswered):
        if not succeeded:
            yield f"The call of {name} had not ended, so the cases do not expect it to succeed."
        elif changes(name):
            yield f"The trace holds no result for {name}; it is taken to have succeeded."


def recording_notes(
    outlines: Sequence[Outline], recordings: Sequence[Recorded | None]
) -> Iterator[str]:
    for outline, recording in zip(outlines, recordings, strict=True):
        number = outline.turn.number
        if recording is None and outline.turn.input is not None:
            yield f"The trace holds no model's answer in turn {number}, so it has no recording."
        elif recording and recording.left_out:
            yield (
                f"The recording of turn {number} is left out, because {recording.left_out}. "
                "`greenroom test --record` makes a new one."
            )
        elif recording:
            yield from (f"In turn {number}, {remark}." for remark in recording.remarks)
