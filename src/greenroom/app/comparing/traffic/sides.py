"""Chooses the two sides of a comparison on traffic, and says what was assumed about them."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from greenroom.app.cases.agent_files import model_for
from greenroom.app.comparing.traffic.plan import TrafficPlan
from greenroom.app.comparing.traffic.sample import Sample, records_of
from greenroom.app.comparing.traffic.variants import Variant, variant_of
from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened, running_version
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.figures import count
from greenroom.core.function import ToolSchema
from greenroom.evals.traced_agent import tools_seen
from greenroom.evals.traffic.moments import moments_of
from greenroom.reports.comparing.wording import names
from greenroom.spec.agent import SCRIPTED, agent_name_for

if TYPE_CHECKING:
    from greenroom.app.lending.traffic import LentModels

_SURVEYED = 200  # of the drawn jobs, besides the examples


class Versions(NamedTuple):
    baseline: Opened | None = None  # None: as the jobs ran
    draft: Opened | None = None  # None: the baseline, changed as the plan says


class Sides(NamedTuple):
    baseline: Variant | None
    draft: Variant
    notes: list[str]


def check_plan(plan: TrafficPlan, versions: Versions) -> None:
    for option, model in (("--model", plan.model), ("--baseline-model", plan.baseline_model)):
        if model is not None and not all(model.partition(":")):
            fix = "write PROVIDER:MODEL, as in openai-chat:gpt-4o"
            raise GreenroomError.of("usage", f"{option} {model!r} names no provider", fix)
    if plan.instructions is not None and not plan.instructions.strip():
        raise GreenroomError.of("usage", "the instructions are empty", "give the whole prompt")
    if plan.instructions and "\0" in plan.instructions:
        raise GreenroomError.of("usage", "the instructions are no text", "save them as plain text")
    if plan.instructions is None and plan.model is None and versions.draft is None:
        fix = "give --instructions FILE, --model MODEL or --draft DIR"
        raise GreenroomError.of("usage", "there is no draft to compare", fix)


async def sides_of(
    context: Context,
    plan: TrafficPlan,
    versions: Versions,
    sample: Sample,
    nodes: "LentModels | None",
) -> Sides:
    """Raises `SetupError`."""
    notes: list[str] = []
    name = _name_in_plugin(plan, versions, sample)

    async def of(version: Opened) -> Variant:
        lister = partial(nodes.functions, version) if nodes else None
        return await variant_of(context, version, name, lister)

    if versions.baseline:
        baseline = await of(versions.baseline)
    else:
        baseline = _as_the_jobs_ran(context, plan, sample, notes)
    draft = await of(versions.draft) if versions.draft else baseline
    if versions.draft is None and plan.baseline_model:
        draft = replace(draft, model=plan.baseline_model)
    draft = draft.changed(plan.model, plan.instructions)
    baseline = baseline.changed(plan.baseline_model, None)
    if plan.instructions and draft.model == SCRIPTED:
        notes.append("The scripted model reads no instructions, so they change nothing.")
    if versions.draft:
        notes += _lacking(draft, sample)
    if baseline.model or baseline.usual_model:
        return Sides(baseline, draft, notes)
    if draft.model is None:
        fix = "name it with --model, as in --model openai-chat:gpt-4o"
        raise GreenroomError.of("no-model", "the traces do not say which model ran", fix)
    if plan.instructions is None and versions.draft is None:
        notes.append(
            "The traces name no model, so no baseline ran, and some differences may be what the "
            "old model would also do on another day. Name it with --baseline-model."
        )
        return Sides(None, draft, notes)
    notes.append(f"The traces name no model, so the baseline ran on {draft.model} too.")
    return Sides(replace(baseline, agent=draft.agent, model=draft.model), draft, notes)


def _lacking(draft: Variant, sample: Sample) -> list[str]:
    """A function under another name would look like a difference in every job."""
    offered = {tool.name for tool in draft.tools or ()}
    called = {name for path, _ in sample.drawn for name in path.path}
    lacking = sorted(name for name in called if draft.catalog.name_of(name) not in offered)
    if not lacking or (draft.agent and draft.agent.agents):
        return []
    fix = "If it has such a function under another name, list `aliases` in tools.yaml."
    return [f"The jobs call {names(lacking)}, which the draft lacks. {fix}"]


def _name_in_plugin(plan: TrafficPlan, versions: Versions, sample: Sample) -> str:
    name = plan.agent or sample.agent
    version = versions.draft or versions.baseline
    known = list(version.program().agents) if version else []
    if name is None and len(known) > 1:
        raise GreenroomError.of("usage", "no agent is named", f"name one of {', '.join(known)}")
    return agent_name_for(name or next(iter(known), ""))


def _as_the_jobs_ran(
    context: Context, plan: TrafficPlan, sample: Sample, notes: list[str]
) -> Variant:
    surveyed = [*(job for _, job in sample.drawn[:_SURVEYED]), *sample.examples]
    moments = (moments_of(list(records_of(context, [job])))[:1] for job in surveyed)
    firsts = [first._replace(history=()) for found in moments for first in found]
    tools, inferred = tools_seen(records_of(context, surveyed))
    catalog = sample.map.catalog
    for name in sorted(inferred):
        if listed := catalog.listed.get(catalog.name_of(name)):
            tools[name] = ToolSchema(name, listed.description, listed.inputs().schema)
            inferred.remove(name)
    if inferred and not all(first.has_all_tools for first in firsts):
        notes.append(
            f"The traces hold no schema for {count(len(inferred), 'function')}, so both sides got "
            "loose ones, inferred from the calls. A `listing` in tools.yaml gives the real ones."
        )
    if untold := sum(first.instructions is None for first in firsts):
        notes.append(f"{count(untold, 'job')} of those read had no instructions for the baseline.")
    models = Counter(first.model for first in firsts if first.model not in (None, SCRIPTED))
    variant = Variant("as the jobs ran", catalog, usual_tools=tools)
    if not models:
        return _with_the_plugins_model(context, variant, plan.agent or sample.agent or "")
    usual, doubt = model_for(models.most_common(1)[0][0])
    if doubt and not plan.baseline_model:
        notes.append(f"The model {usual} is a guess: {doubt}. --baseline-model names another.")
    return replace(variant, usual_model=usual)


def _with_the_plugins_model(context: Context, variant: Variant, name: str) -> Variant:
    try:
        agent = running_version(context).program().agents.get(agent_name_for(name))
    except PluginError:
        return variant
    if agent is None or agent.harness:
        return variant
    return replace(variant, agent=agent, model=agent.model)
