"""The operations on the agent map: write the guesses down, show it, and change it."""

from msgspec import Struct

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.app.source import open_source, require_jobs
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.coverage import advice
from greenroom.coverage.agent_map import CONVERSATION, LOOK_UPS, AgentMap
from greenroom.coverage.report import MoneySource, MoneySuggestion
from greenroom.coverage.tally import Tally
from greenroom.coverage.traffic import Traffic
from greenroom.spec.edit import set_capability
from greenroom.spec.map import CapabilitySpec, MoneyField, Risk, is_money_path
from greenroom.spec.starter import map_starter, tools_starter


class Initialised(Struct):
    written: list[str]
    left_alone: list[str]  # they exist already
    functions: int
    guessed: int
    capabilities: int
    money_suggestions: int


class MapRow(Struct):
    name: str
    tools: list[str]
    risk: Risk
    money: MoneySource | None
    suggested_money: MoneySuggestion | None
    inferred: bool
    jobs: int


class MapView(Struct):
    capabilities: list[MapRow]  # in the order that they claim jobs
    escalation_tools: list[str]
    detect: list[str]


class MapChange(Struct, kw_only=True):
    capability: str
    risk: Risk | None = None
    money: str | None = None  # `FUNCTION:FIELD`, or the field alone
    no_money: bool = False
    tools: list[str] = []  # makes a new capability, or replaces a known one's functions


class MapChanged(Struct):
    file: str
    capability: MapRow


class _Survey:
    """The map as the jobs fill it out."""

    def __init__(self, context: Context, selection: Selection) -> None:
        self.plugin = context.folder.load()
        self.map = AgentMap(self.plugin)
        self.traffic: Traffic = open_source(context, selection).traffic(self.plugin)
        self.tally = Tally(self.traffic, self.map)
        self.called = sorted({name for path in self.tally.paths.values() for name in path.path})
        self.functions = sorted({*self.called, *self.map.path(self.traffic.offered)})
        self.money = advice.money_suggestions(self.tally, self.map, self.traffic)

    def capabilities(self) -> list[CapabilitySpec]:
        """The declared, then the inferred with the gravest first: the order they claim jobs in."""
        catalog = self.map.catalog
        by_gravity = sorted(self.called, key=lambda n: -catalog.function(n).function_class.gravity)
        found = [self.map.capability_of(frozenset({name})) for name in by_gravity]
        found += [one.spec for one in self.tally.capabilities.values()]
        return list({**self.map.declared, **{spec.name: spec for spec in found}}.values())


def initialise(context: Context, selection: Selection) -> Initialised:
    """Writes what Greenroom guesses, for people to correct. The number does not move."""
    survey = _Survey(context, selection)
    require_jobs(survey.traffic)
    functions = [survey.map.catalog.function(name) for name in survey.functions]
    capabilities = [c for c in survey.capabilities() if c.name not in (LOOK_UPS, CONVERSATION)]
    money = {one.capability: [MoneyField(tool=one.tool, field=one.field)] for one in survey.money}
    escalations = list(filter(survey.map.escalates, survey.functions))
    texts = {
        "tools": tools_starter(functions),
        "map": map_starter(capabilities, money, escalations),
    }
    existing = {stem: context.folder.find(stem) for stem in texts}
    written = [f"{stem}.yaml" for stem in texts if existing[stem] is None]
    for file in written:
        context.folder.write_text(file, texts[file.removesuffix(".yaml")], overwrite=False)
    return Initialised(
        written=written,
        left_alone=[file for file in existing.values() if file],
        functions=len(functions),
        guessed=sum(function.guessed for function in functions),
        capabilities=len(capabilities),
        money_suggestions=len(money),
    )


def show_map(context: Context, selection: Selection) -> MapView:
    survey = _Survey(context, selection)
    commands = Commands(context, selection)
    for one in survey.money:
        one.command = commands.confirm_money(one.capability, one.tool, one.field)
    return MapView(
        [_row(spec, survey) for spec in survey.capabilities()],
        list(filter(survey.map.escalates, survey.functions)),
        [kind.value for kind in survey.plugin.map.failures.detect],
    )


def _row(spec: CapabilitySpec, survey: _Survey) -> MapRow:
    tally = survey.tally.capabilities.get(spec.name)
    return MapRow(
        name=spec.name,
        tools=spec.tools,
        risk=spec.risk,
        money=MoneySource(spec.money.tool, spec.money.field) if spec.money else None,
        suggested_money=next((one for one in survey.money if one.capability == spec.name), None),
        inferred=spec.name not in survey.map.declared,
        jobs=tally.jobs if tally else 0,
    )


def change_map(context: Context, selection: Selection, change: MapChange) -> MapChanged:
    if not (change.risk or change.money or change.no_money or change.tools):
        fix = "give --risk, --money, --no-money or --tool"
        raise GreenroomError.of("no-change", "nothing to change", fix)
    if change.money and change.no_money:
        raise GreenroomError.of("no-change", "--money and --no-money conflict", "give one of them")
    survey = _Survey(context, selection)
    known = {spec.name: spec for spec in survey.capabilities()}
    if change.capability not in known and not (change.tools and change.capability.strip()):
        fix = did_you_mean(change.capability, known) or "see `greenroom map`, or add it with --tool"
        raise NotFoundError.of("no-capability", f"no capability {change.capability!r}", fix)
    old = known.get(change.capability) or CapabilitySpec(name=change.capability)
    tools = change.tools or old.tools
    money = _money_field(change.money, tools, survey) if change.money else old.money
    spec = CapabilitySpec(
        name=old.name,
        tools=tools,
        risk=change.risk or old.risk,
        money=None if change.no_money else money,
    )
    file = context.folder.find("map") or "map.yaml"
    text = set_capability(context.folder.read_text(file), spec, file, context.limits)
    context.folder.write_text(file, text)
    row = _row(spec, survey)
    row.inferred, row.suggested_money = False, None if spec.money else row.suggested_money
    return MapChanged(file, row)


def _money_field(written: str, tools: list[str], survey: _Survey) -> MoneyField:
    tool, _, field = written.rpartition(":")
    if not tool and len(tools) == 1 and "*" not in tools[0]:
        tool = tools[0]
    if not tool or not is_money_path(field):
        fix = "write FUNCTION:FIELD, such as stripe.refund:amount or book:payments[].amount"
        raise GreenroomError.of("bad-money", f"--money is {written!r}", fix)
    known = {*survey.functions, *survey.map.catalog.declared, *tools}
    if survey.called and survey.map.catalog.name_of(tool) not in known:
        raise GreenroomError.of(
            "bad-money", f"unknown function {tool!r}", did_you_mean(tool, known)
        )
    seen = advice.numeric_fields(tool, survey.map, survey.traffic)
    if seen and field not in seen:
        fix = did_you_mean(field, seen) or f"its numbers are in {', '.join(seen[:8])}"
        raise GreenroomError.of("bad-money", f"no call of {tool} has a number in {field!r}", fix)
    return MoneyField(tool=tool, field=field)
