"""A naive reading of the checks, to hold kept cases against."""

from greenroom.spec.checks import Calls, NeverCalls, NoOtherChanges


def changes(name):
    return not any(word in name for word in ("get_", "search", "list_", "look", "calc", "think"))


def holds(checks, calls):
    """Whether the checks pass on calls given as (name, arguments, failed)."""
    made = [(name, arguments) for name, arguments, failed in calls if not failed]
    expected = [check for check in checks if isinstance(check, Calls)]

    def passes(check):
        if isinstance(check, NeverCalls):
            return all(name != check.never_calls for name, _, _ in calls)
        if isinstance(check, NoOtherChanges):
            changed = [call for call in made if changes(call[0])]
            return all(any(_matches(one, *call) for one in expected) for call in changed)
        count = sum(_matches(check, *call) for call in made)
        return count == check.times if check.times else count > 0

    return all(map(passes, checks))


def _matches(check, name, arguments):
    return name == check.calls and (not check.arguments or _fits(check.arguments, arguments))


def _fits(wanted, sent):
    if isinstance(wanted, dict):
        return isinstance(sent, dict) and all(
            k in sent and _fits(v, sent[k]) for k, v in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(sent, list) and len(sent) == len(wanted) and all(map(_fits, wanted, sent))
    return wanted == sent
