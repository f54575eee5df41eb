"""Measures a tenant's coverage, and remembers it for as long as it holds."""

import logging
import threading
import time
from collections import OrderedDict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from greenroom.app.coverage.verifying import Verifier
from greenroom.app.jobs.text_matching import match_new_patterns
from greenroom.app.progress import Progress, Silent
from greenroom.app.selection import Selection
from greenroom.app.tenant import Tenant
from greenroom.app.times import moment_of
from greenroom.core.errors import GreenroomError
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.measure import measure, verified
from greenroom.coverage.money import Field
from greenroom.coverage.report import Report
from greenroom.coverage.score import Scoreboard
from greenroom.coverage.suggest import Suggester
from greenroom.coverage.tally import Tally
from greenroom.coverage.traffic import Traffic, Unit
from greenroom.spec.plugin import Plugin
from greenroom.store.interned import FIELDS
from greenroom.store.settings import jobs_version
from greenroom.store.traffic_reader import kept_signatures, read_traffic

_REMEMBERED = 6
_QUICK_SECONDS = 0.15  # a measurement that takes less is always made afresh
_REFRESH_SPACING = 5  # between background reads, in lengths of the last one
_WINDOW_SECONDS = 60  # how long "the last 7 days" stays the same window
_log = logging.getLogger(__name__)


class _Key(NamedTuple):
    by: Unit
    agent: str | None
    since: str | None


@dataclass
class Measured:
    """Shared by threads: copy a part of it before changing that part."""

    plugin: Plugin
    traffic: Traffic
    tally: Tally
    agent: str | None
    since: int | None
    money_fields: frozenset[Field]
    version: int
    read_at: float
    seconds: float = 0.0
    _verified: tuple[frozenset[str], float | None] | None = None

    @cached_property
    def report(self) -> Report:
        return measure(self.traffic, self.plugin, agent=self.agent, tally=self.tally)

    def report_with(self, passed: frozenset[str] | None) -> Report:
        """A copy, with `verified` over these cases. A test changes them, and nothing else here."""
        if passed is None:
            return structs.replace(self.report)
        known = self._verified
        if known is None or known[0] != passed:
            score = verified(self.traffic, self.plugin, self.tally, self.agent, passed)
            known = self._verified = (passed, score)
        return structs.replace(self.report, verified=known[1], verified_cases=len(passed))

    @cached_property
    def board(self) -> Scoreboard:
        board = Scoreboard(self.tally, self.traffic.kept, self.agent)
        board.add(self.plugin.cases)
        return board

    @cached_property
    def suggester(self) -> Suggester:
        return Suggester(self.board, self.traffic.kept)

    def require_jobs(self) -> None:
        if not self.traffic.groups and (self.agent or self.since):
            fix = "`greenroom job list` shows the agents and times that there are"
            raise GreenroomError.of("no-jobs", "no job matches those filters", fix)
        if not self.traffic.groups:
            fix = "run `greenroom import FILE` first, or give `--from FILE`"
            raise GreenroomError.of("no-jobs", "there are no jobs to work from", fix)


class Measurements:
    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self.verifier = Verifier(tenant)
        self._known: OrderedDict[_Key, Measured] = OrderedDict()
        self._refreshing: set[_Key] = set()
        self._lock = threading.Lock()

    def of(
        self, selection: Selection, *, may_lag: bool = False, progress: Progress | None = None
    ) -> tuple[Measured, bool]:
        """The measurement, and whether it lags behind the newest jobs. It may, when reading them
        is slow; they are then read in the background. The plugin's files always count at once."""
        key = _Key(selection.by, selection.agent, selection.since)
        plugin = self._tenant.folder.load()
        match_new_patterns(self._tenant.store(), plugin, progress or Silent())
        known = self._known.get(key)
        with self._tenant.store().reading() as connection:
            version = jobs_version(connection)
        is_current = known is not None and known.version == version and not _has_slid(key, known)
        may_lag = may_lag and known is not None and known.plugin.map.failures == plugin.map.failures
        if known is None or not (is_current or (may_lag and known.seconds > _QUICK_SECONDS)):
            return self._remember(key, self._read(key, plugin)), False
        if known.plugin is not plugin:
            known = self._remember(key, self._under(plugin, known, key))
        if not is_current:
            self._refresh_later(key, known)
        return known, not is_current

    def prepare(self) -> None:
        """Works out ahead what the pages show with no filter, so that none waits for it."""
        usual, _ = self.of(Selection(), may_lag=True)
        _ = usual.report, usual.suggester.promising
        _ = self.of(Selection(by="trace"), may_lag=True)[0].board

    def _read(self, key: _Key, plugin: Plugin) -> Measured:
        started = time.monotonic()
        since = moment_of(key.since, "--since", time.time_ns())
        agent_map = AgentMap(plugin)
        with self._tenant.store().reading() as connection:
            version = jobs_version(connection)
            money = frozenset(filter(agent_map.counts_as_money, FIELDS.values(connection).values()))
            traffic = read_traffic(
                connection,
                unit=key.by,
                agent=key.agent,
                since=since,
                is_money=money.__contains__,
                kept_jobs=plugin.kept_jobs,
                known=self._tenant.signatures,
            )
        tally = Tally(traffic, agent_map)
        seconds = time.monotonic() - started
        return Measured(plugin, traffic, tally, key.agent, since, money, version, started, seconds)

    def _under(self, plugin: Plugin, known: Measured, key: _Key) -> Measured:
        """The same traffic under changed files. Only a new money field needs it read again."""
        agent_map = AgentMap(plugin)
        wanted = {
            field for field in known.traffic.numeric_fields if agent_map.counts_as_money(field)
        }
        if not wanted <= known.money_fields:
            return self._read(key, plugin)
        with self._tenant.store().reading() as connection:
            kept = kept_signatures(connection, key.by, plugin.kept_jobs)
        traffic = structs.replace(known.traffic, kept=kept)
        old = known.plugin
        has_same_map = (old.map, old.tools, old.listed) == (plugin.map, plugin.tools, plugin.listed)
        tally = known.tally if has_same_map else Tally(traffic, agent_map)
        rest = (known.money_fields, known.version, known.read_at, known.seconds)
        return Measured(plugin, traffic, tally, known.agent, known.since, *rest)

    def _remember(self, key: _Key, measured: Measured) -> Measured:
        with self._lock:
            self._known[key] = measured
            self._known.move_to_end(key)
            while len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return measured

    def _refresh_later(self, key: _Key, known: Measured) -> None:
        """At most a fifth of the time goes to this, however fast jobs arrive."""
        is_too_soon = time.monotonic() - known.read_at < _REFRESH_SPACING * known.seconds
        with self._lock:
            if key in self._refreshing or is_too_soon:
                return
            self._refreshing.add(key)
        threading.Thread(target=self._refresh, args=(key, known.plugin), daemon=True).start()

    def _refresh(self, key: _Key, plugin: Plugin) -> None:
        try:
            measured = self._read(key, plugin)
            _ = measured.report
            self._remember(key, measured)
        except GreenroomError as error:
            _log.warning("coverage was not refreshed: %s", error)
        finally:
            self._refreshing.discard(key)


def _has_slid(key: _Key, known: Measured) -> bool:
    if key.since is None or known.since is None:
        return False
    start = moment_of(key.since, "--since", time.time_ns()) or 0
    return start - known.since > _WINDOW_SECONDS * 10**9
