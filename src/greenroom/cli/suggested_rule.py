"""The rule that is offered after an approval, on a terminal."""

import msgspec

from greenroom.app.runs.suggestions import Suggestion
from greenroom.cli import output
from greenroom.cli.output import Line


def suggestion_lines(suggestion: Suggestion | None) -> list[Line]:
    if suggestion is None:
        return []
    if suggestion.rule is None or suggestion.command is None:
        return ["", (f"No rule is suggested: {suggestion.why_not}.", "dim")]
    if suggestion.added:
        return ["", f"{suggestion.added}, in shadow, would allow exactly this call."]
    place = f", ahead of {suggestion.before}" if suggestion.before else ""
    return [
        "",
        ("This rule would allow exactly that call, and no other:", "bold"),
        f"    {msgspec.json.encode(suggestion.rule).decode()}",
        f"An admin can add it in shadow{place}:",
        output.command(suggestion.command),
        (suggestion.warning or "", "yellow"),
    ]
