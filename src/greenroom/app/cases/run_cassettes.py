"""The cassettes of jobs that Greenroom ran, with what only the store knows of their runs."""

from collections.abc import Sequence
from dataclasses import replace as with_fields

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.core.job import Job, Record, StepKind
from greenroom.evals.cassettes.format import Cassette, Said
from greenroom.evals.cassettes.listings import listings_for
from greenroom.evals.cassettes.pinning import Equipment
from greenroom.evals.cassettes.recording import cassette_of
from greenroom.evals.cassettes.staleness import settle_on
from greenroom.policy.bounds import is_always_refused
from greenroom.policy.decide import Decider
from greenroom.policy.past import caller_of
from greenroom.runtime.offering import functions_of
from greenroom.spec.catalog import Catalog
from greenroom.spec.listing import from_stored
from greenroom.store.installs import installed_listings
from greenroom.store.listings import stored_listings
from greenroom.store.policies import Version, versions


def cassettes_of_runs(context: Context, records: Sequence[Record]) -> dict[str, Cassette]:
    """By job. Not redacted."""
    ran = [record for record in records if _was_run_here(record.job)]
    with context.store().reading() as connection:
        policies = versions(connection, None) if ran else []
        return {record.job.id: _cassette(context, connection, record, policies) for record in ran}


def _was_run_here(job: Job) -> bool:
    """Of an MCP client's job, or a decorated function's, Greenroom saw only the calls."""
    kinds = {step.kind for step in job.steps}
    return bool(job.revision) and (job.is_flow or bool(kinds & {StepKind.MODEL, StepKind.HARNESS}))


def _cassette(
    context: Context, connection: Connection, record: Record, policies: Sequence[Version]
) -> Cassette:
    job, record = record.job, _by_itself(record)
    program = context.tenant.programs.pinned(connection, job.revision or "")
    sources = program.sources_to_start(program.reached_from(job.agent or ""))
    stored = installed_listings(connection, program.revision) or stored_listings(connection)
    started = (one for name in sources if name in stored for one in from_stored(name, stored[name]))
    catalog = Catalog(with_fields(program.plugin, listed=(*program.plugin.listed, *started)))
    equipment = Equipment(program, catalog, _policy_at_start(policies, job), job.plugin or "")
    cassette = cassette_of([record])
    for reply in cassette.replies:
        reply.heard = None  # it is of what has yet to be redacted
    for setup in cassette.setups:
        name = setup.agent or job.agent or ""
        agent = program.agents[name]
        settle_on(setup, agent)
        offered = {tool.name for tool in setup.tools or ()}
        caller = caller_of(job, name, job.plugin or "")
        setup.withheld = [
            function
            for function in functions_of(agent, equipment)
            if function not in offered
            and is_always_refused(
                equipment.decider, catalog.function(function), caller, job.started_at or 0
            )
        ]
    cassette.answers += _unasked(record, cassette)
    cassette.listings = listings_for(cassette, catalog, program, job.agent or "")
    return cassette


def _by_itself(record: Record) -> Record:
    """A child job's steps have the keys of its whole tree."""
    steps = record.job.steps
    if record.job.parent is None or not steps:
        return record
    prefix = (steps[0].key or "").rpartition("/")[0] + "/"
    own = [replace(step, key=(step.key or "").removeprefix(prefix)) for step in steps]
    return Record(replace(record.job, steps=own), record.content)


def _policy_at_start(newest_first: Sequence[Version], job: Job) -> Decider:
    then = (one for one in newest_first if (one.saved_at or 0) <= (job.started_at or 0))
    return Decider(next(then).policy)


def _unasked(record: Record, cassette: Cassette) -> list[Said]:
    """A test's policy may ask where the tenant's did not. Such a call must go on as it did, and
    not get the no that another call of its function got."""
    people = (StepKind.APPROVAL, StepKind.QUESTION)
    asked = {step.parent for step in record.job.steps if step.kind in people}
    refused = {one.name for one in cassette.answers if one.said in ("deny", "expire")}
    is_waiting = any(step.unanswered for step in record.job.steps)
    return [
        Said(step.name, f"{step.key}:approval1", "approve", asked=False)
        for number, step in enumerate(record.job.steps)
        if step.gated and number not in asked and (step.name in refused or is_waiting)
    ]
