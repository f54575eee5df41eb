"""Takes the draft and the baseline through one job, each until it first acts otherwise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from greenroom.evals.traffic.actions import Action, Difference, Judge, is_same
from greenroom.evals.traffic.moments import Moment
from greenroom.runtime.ports import ModelError, ModelRequest, Models
from greenroom.spec.catalog import Catalog

ASKINGS = 3  # of each side, where the draft first differs


@dataclass
class Side:
    """One variant, and what asking it has cost. It is given no tools to run."""

    label: str
    request: Callable[[Moment], ModelRequest]
    models: Models
    calls: int = 0
    cost: float | None = 0.0

    async def action(self, moment: Moment, judge: Judge) -> Action:
        request = self.request(moment)
        reply = await self.models.reply(request)
        self.calls += 1
        if request.agent.script is None and self.cost is not None:
            self.cost = None if reply.cost is None else self.cost + reply.cost
        if reply.is_cut_off:
            raise ModelError("a reply was cut off at the model's limit on tokens")
        return judge.action(reply.message)


@dataclass
class Departure:
    moment: int  # from 0
    recorded: Action
    taken: Action
    difference: Difference
    is_noise: bool  # the baseline does that too, or one of them does not act alike each time


@dataclass
class Retraced:
    draft: Departure | None
    baseline_departs: bool | None  # None without a baseline


async def retrace(
    moments: Sequence[Moment], draft: Side, baseline: Side | None, catalog: Catalog
) -> Retraced:
    """Raises `ModelError` and `SetupError`."""
    departure, baseline_departs = None, None if baseline is None else False
    for number, moment in enumerate(moments):
        judge = Judge(moment, catalog)
        usual = []
        if baseline and not baseline_departs:
            usual.append(await baseline.action(moment, judge))
            baseline_departs = not is_same(usual[0], judge.recorded)
        if departure is None:
            taken = await draft.action(moment, judge)
            if not is_same(taken, judge.recorded):
                is_noise = await _is_noise(moment, judge, (draft, [taken]), (baseline, usual))
                difference = judge.difference(taken, moments[number + 1 :])
                departure = Departure(number, judge.recorded, taken, difference, is_noise)
        if departure and baseline_departs is not False:
            break
    return Retraced(departure, baseline_departs)


async def _is_noise(
    moment: Moment,
    judge: Judge,
    draft: tuple[Side, list[Action]],
    baseline: tuple[Side | None, list[Action]],
) -> bool:
    """Each side comes with what it has done at this moment so far. One differing reply proves
    little, since a model does not always answer alike."""
    (new, taken), (old, usual) = draft, baseline
    for asking in range(ASKINGS):
        if old and len(usual) <= asking:
            usual.append(await old.action(moment, judge))
        if len(taken) <= asking:
            taken.append(await new.action(moment, judge))
        known = [judge.recorded, *usual]
        is_shared = any(is_same(one, other) for one in taken for other in known)
        if is_shared or not all(is_same(one, usual[0]) for one in usual):
            return True
    return False
