"""A kept recording and the plugin that it goes into. Nothing here starts or imports a source."""

from contextlib import suppress

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.testing.stages import policy_for_tests
from greenroom.app.testing.testing import target_of
from greenroom.core.errors import GreenroomError
from greenroom.core.message import Json
from greenroom.evals.cassettes.format import Cassette, cassette_text, file_of, read_cassette
from greenroom.evals.cassettes.listings import listings_for
from greenroom.evals.cassettes.pinning import Equipment, with_tools, with_words
from greenroom.evals.keep import KeepPlan
from greenroom.policy.decide import Decider
from greenroom.runtime.ports import SetupError
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog
from greenroom.store.files.plugin_folder import PluginFolder


class Recording(Struct):
    case: str
    file: str
    text: str


def agent_for(context: Context, case: Case) -> str | None:
    """The plugin's agent that a test would give the case to."""
    with suppress(GreenroomError, SetupError):
        program = context.tenant.programs.draft()
        target = target_of(program, case, None)
        return target if target in program.agents else None
    return None


def is_for_a_harness(context: Context, traced: str | None) -> bool:
    """Whether a test would give a harness the cases of the agent that traces call so."""
    agent = agent_for(context, Case.model_construct(id="", agent=traced))
    return agent is not None and context.tenant.programs.draft().agents[agent].harness is not None


def fitted(context: Context, cassette: Cassette, agent: str) -> Cassette:
    """An imported job's, with what its trace does not say. Python sources' functions are left
    open: what the store remembers of them may be out of date."""
    program, plugin = context.tenant.programs.draft(), context.folder.load()
    catalog, cassette = Catalog(plugin), with_words(cassette, program, agent)
    sources = program.sources_to_start(program.reached_from(agent))
    listed = {one.source for one in plugin.listed}
    if all(catalog.sources[name].mcp and name in listed for name in sources):
        with suppress(GreenroomError):  # `test` reports a policy that cannot be read
            decider = Decider(policy_for_tests(context)[0])
            equipment = Equipment(program, catalog, decider, context.folder.name_of(plugin))
            cassette = with_tools(cassette, equipment, agent, context.now())
    cassette.listings = listings_for(cassette, catalog, program, agent)
    return cassette


def is_as_planned(folder: PluginFolder, plan: KeepPlan) -> bool:
    """Whether the folder's recordings hold what these do, whatever was added from the plugin."""
    for case, recorded in zip(plan.cases, plan.recordings, strict=True):
        file = file_of(case.id, is_flow=bool(case.flow))
        planned = cassette_text(recorded.cassette) if recorded and not recorded.left_out else None
        stored = folder.read_text(file)
        if planned is None or stored is None:
            if planned != stored:
                return False
        elif not _holds_the_same(read_cassette(stored, file), read_cassette(planned, file)):
            return False
    return True


def _holds_the_same(stored: Cassette, planned: Cassette) -> bool:
    def said(cassette: Cassette) -> Json:
        replies = [(reply.text, reply.calls, reply.error) for reply in cassette.replies]
        return replies, cassette.results, cassette.answers

    setups = zip(stored.setups, planned.setups, strict=False)
    is_told_alike = all(new.instructions in (None, old.instructions) for old, new in setups)
    return is_told_alike and said(stored) == said(planned)
