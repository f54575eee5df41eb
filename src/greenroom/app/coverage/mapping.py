"""The operations on the agent map: write the guesses down, show it, and change it."""

from msgspec import Struct

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.app.selection import Selection
from greenroom.core.access import ADMINISTER, VIEW
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import ForbiddenError, GreenroomError, NotFoundError
from greenroom.coverage import advice
from greenroom.coverage.money import money_rank
from greenroom.coverage.report import MoneySource, MoneySuggestion
from greenroom.spec.edits.map_edit import set_capability
from greenroom.spec.map import CapabilitySpec, MoneyField, Risk, is_money_path
from greenroom.spec.starter import map_starter, tools_starter
from greenroom.store.files.plugin_folder import PluginFolder


class Starter(Struct):
    tools: str  # the text of tools.yaml
    map: str
    functions: int
    guessed: int
    capabilities: int
    money_suggestions: int


class Initialised(Struct):
    written: list[str]
    left_alone: list[str]  # they exist already


class MapRow(Struct):
    name: str
    tools: list[str]
    risk: Risk
    money: MoneySource | None
    suggested_money: MoneySuggestion | None
    inferred: bool
    jobs: int
    numeric_fields: list[MoneySource]  # of its functions: what could be confirmed as money


class MapView(Struct):
    capabilities: list[MapRow]  # in the order that they claim jobs
    escalation_tools: list[str]
    detect: list[str]


class MapChange(Request):
    capability: Name
    risk: Risk | None = None
    money: str | None = None  # `FUNCTION:FIELD`, or the field alone
    no_money: bool = False
    tools: list[Name] = []  # makes a new capability, or replaces a known one's functions


class MapChanged(Struct):
    file: str
    capability: MapRow


class _Survey:
    """The map as the jobs fill it out."""

    def __init__(self, context: Context, *, may_lag: bool = True) -> None:
        self.measured, _ = context.tenant.measurements.of(Selection(), may_lag=may_lag)
        self.plugin, self.traffic = self.measured.plugin, self.measured.traffic
        self.tally, self.map = self.measured.tally, self.measured.tally.map
        self.may_see_content = context.person.content
        self.numeric_fields = [
            field
            for field in sorted(self.traffic.numeric_fields)
            # The sum of any other number, a card's say, or a key that names someone, is content.
            if context.person.content
            or self.map.counts_as_money(field)
            or _is_plainly_money(field[1])
        ]
        self.called = sorted(row.name for row in self.measured.report.functions)
        self.functions = sorted({*self.called, *self.map.path(self.traffic.offered)})
        self.money = advice.money_suggestions(self.tally, self.map, self.traffic)

    def capabilities(self) -> list[CapabilitySpec]:
        """The declared, then the inferred with the gravest first: the order they claim jobs in."""
        catalog = self.map.catalog
        by_gravity = sorted(self.called, key=lambda n: -catalog.function(n).function_class.gravity)
        found = [self.map.capability_of(frozenset({name})) for name in by_gravity]
        found += [one.spec for one in self.tally.capabilities.values()]
        return list({**self.map.declared, **{spec.name: spec for spec in found}}.values())

    def claiming(self) -> list[CapabilitySpec]:
        return [spec for spec in self.capabilities() if spec.tools]

    def map_text(self) -> str:
        money = {one.capability: [MoneyField(tool=one.tool, field=one.field)] for one in self.money}
        return map_starter(self.claiming(), money, list(filter(self.map.escalates, self.functions)))


@operation("map.starter", VIEW)
def starter_files(context: Context, _request: Nothing) -> Starter:
    """The guessed classes and capabilities, as files to correct. They move no figure."""
    survey = _Survey(context)
    survey.measured.require_jobs()
    functions = [survey.map.catalog.function(name) for name in survey.functions]
    return Starter(
        tools=tools_starter(functions),
        map=survey.map_text(),
        functions=len(functions),
        guessed=sum(function.guessed for function in functions),
        capabilities=len(survey.claiming()),
        money_suggestions=len(survey.money),
    )


def write_starter(folder: PluginFolder, starter: Starter) -> Initialised:
    texts = {"tools": starter.tools, "map": starter.map}
    existing = {stem: folder.find(stem) for stem in texts}
    missing = [stem for stem in texts if existing[stem] is None]
    for stem in missing:
        folder.write_text(f"{stem}.yaml", texts[stem], overwrite=False)
    return Initialised([f"{stem}.yaml" for stem in missing], list(filter(None, existing.values())))


@operation("map.show", VIEW)
def show_map(context: Context, _request: Nothing) -> MapView:
    """Each capability's functions, risk and money field."""
    survey = _Survey(context)
    commands = Commands(context, Selection())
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
        numeric_fields=[
            MoneySource(name, path)
            for function, path in survey.numeric_fields
            if is_money_path(path)
            and survey.map.lists(spec.tools, name := survey.map.catalog.name_of(function))
        ],
    )


@operation("map.set", ADMINISTER)
def change_map(context: Context, change: MapChange) -> MapChanged:
    """Set a capability's risk, money field or functions in map.yaml, keeping its comments."""
    if not (change.risk or change.money or change.no_money or change.tools):
        fix = "give --risk, --money, --no-money or --tool"
        raise GreenroomError.of("no-change", "nothing to change", fix)
    if change.money and change.no_money:
        raise GreenroomError.of("no-change", "--money and --no-money conflict", "give one of them")
    with context.tenant.editing:
        return _change(context, change)


def _change(context: Context, change: MapChange) -> MapChanged:
    survey = _Survey(context, may_lag=False)  # it may name what only the newest jobs have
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
    text = context.folder.read_text(file)
    for earlier in () if change.tools else _inferred_before(spec, survey):
        text = set_capability(text, earlier, file, context.limits)
    context.folder.write_text(file, set_capability(text, spec, file, context.limits))
    context.record(
        "map.set", spec.name, risk=spec.risk, money=spec.money and spec.money.model_dump()
    )
    row = _row(spec, survey)
    row.inferred, row.suggested_money = False, None if spec.money else row.suggested_money
    return MapChanged(file, row)


def _inferred_before(spec: CapabilitySpec, survey: _Survey) -> list[CapabilitySpec]:
    """A declared capability outranks every inferred one. So that no job moves, those that came
    before it are declared with it."""
    order = survey.claiming()
    names = [one.name for one in order]
    if spec.name in survey.map.declared or spec.name not in names:
        return []
    return [one for one in order[: names.index(spec.name)] if one.name not in survey.map.declared]


def _is_plainly_money(path: str) -> bool:
    return money_rank(path) is not None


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
    name_of = survey.map.catalog.name_of
    seen = [path for function, path in survey.numeric_fields if name_of(function) == name_of(tool)]
    if not (survey.may_see_content or field in seen or _is_plainly_money(field)):
        message = "confirming a field that is not named like money needs the `content` permission"
        raise ForbiddenError.of("forbidden", message)
    if survey.map.catalog.name_of(tool) in survey.called and field not in seen:
        listed = (
            f"its numbers are in {', '.join(seen[:8])}" if seen else "it has no numeric argument"
        )
        fix = did_you_mean(field, seen) or listed
        raise GreenroomError.of("bad-money", f"no call of {tool} has a number in {field!r}", fix)
    return MoneyField(tool=tool, field=field)
