"""An agent's Python hooks. One that raises, hangs or answers oddly blocks the call."""

from greenroom.core.job import StepKind
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.runtime.doing import Outcome
from greenroom.runtime.journal import Commit
from greenroom.runtime.place import Place
from greenroom.spec.agent import Hook

_SECONDS = 30


async def before_call(place: Place, key: str, function: str, args: dict[str, Json]) -> Outcome:
    """Its value is the final arguments."""
    for number, hook in enumerate(place.hooks.before):
        if matches(hook.match, function):
            call = _described(place, function, args)
            said = await _run(place, f"{key}:before{number}", hook, call, "args")
            if said.failure:
                return Outcome(args, said.error, "blocked")
            args = (said.value or {}).get("args", args)
    return Outcome(args)


async def after_call(
    place: Place, key: str, function: str, args: dict[str, Json], outcome: Outcome
) -> Outcome:
    for number, hook in enumerate(place.hooks.after):
        if matches(hook.match, function):
            call = _described(place, function, args) | {
                "result": outcome.value,
                "error": outcome.error,
            }
            said = await _run(place, f"{key}:after{number}", hook, call, "result")
            if said.failure:
                return Outcome(
                    None, f"the call ran, and its result is withheld: {said.error}", "blocked"
                )
            if said.value and "result" in said.value:
                outcome = Outcome(said.value["result"])
    return outcome


def _described(place: Place, function: str, args: dict[str, Json]) -> dict[str, Json]:
    return {"function": function, "args": args, "agent": place.name, "user": place.caller.user}


async def _run(place: Place, key: str, hook: Hook, call: Json, rewrites: str) -> Outcome:
    execution = place.execution
    if known := execution.entries.get(key):
        return known.outcome
    entry = place.new_entry(key, StepKind.HOOK, hook.python, "intent")
    entry.input = call
    tools = execution.world.tools
    result = await execution.unless_stopped(lambda: tools.hook(key, hook.python, call, _SECONDS))
    said, problem = result.value, result.error
    if problem is None and not _is_an_answer(said, rewrites):
        problem = f'it must return None, {{"block": reason}} or {{"{rewrites}": ...}}'
    if problem is not None:
        outcome = Outcome(said, f"the hook {hook.python} failed: {problem}", "blocked")
    elif said and "block" in said:
        outcome = Outcome(said, f"a hook blocked it: {said['block']}", "blocked")
    else:
        outcome = Outcome(said)
    await execution.write(Commit([execution.ended(entry, outcome)]))
    return outcome


def _is_an_answer(said: Json, rewrites: str) -> bool:
    if not isinstance(said, dict):
        return said is None
    return said.keys() in ({"block"}, {rewrites}) and isinstance(said.get("args", {}), dict)
