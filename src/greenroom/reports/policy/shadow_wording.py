"""The shadow report's words, the same on a terminal and on a page."""

HAPPENED = {
    "allow": "Allowed",
    "deny": "Refused",
    "approved": "Approved by a person",
    "denied": "Denied by a person",
}
AGREE = (
    "Allow agrees with a call that ran, Refuse with one that did not, "
    "and Ask with any answer of a person."
)
NO_CALLS = (
    "Only calls that pass the gate are recorded, and none while it waits for a person. For "
    "imported traces, run a backtest."
)


def class_words(function_class: str) -> str:
    return function_class.replace(".", " ").capitalize()
