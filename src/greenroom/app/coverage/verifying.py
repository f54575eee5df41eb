"""Which cases count for `verified`."""

from greenroom.app.tenant import Tenant
from greenroom.core.errors import GreenroomError
from greenroom.evals.results import Outcome
from greenroom.spec.plugin import Plugin
from greenroom.store.files.last_tests import LastTest, last_tests


class Verifier:
    """It looks at the files each time, and remembers only the digests of a plugin's cases."""

    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self._known: tuple[Plugin | None, dict[str, str]] = (None, {})

    def passed(self, plugin: Plugin) -> frozenset[str] | None:
        """Those that passed their last test, and whose digests still hold. None when nothing
        was ever tested."""
        tests = last_tests(self._tenant.root)
        if tests is None:
            return None
        try:
            return frozenset(self._holding(plugin, tests))
        except GreenroomError:  # no test would pass with these files
            return frozenset()

    def _holding(self, plugin: Plugin, tests: dict[str, LastTest]) -> list[str]:
        from greenroom.app.testing.basis import Bases, case_digest  # agents are slow to load

        passed = {case: test for case, test in tests.items() if test.outcome == Outcome.PASSED}
        cases = [case for case in plugin.cases if case.id in passed]
        known = self._known
        if known[0] is not plugin:
            known = self._known = (plugin, {case.id: case_digest(case) for case in plugin.cases})
        program = self._tenant.programs.draft()
        bases = Bases(self._tenant.folder, program, cases)
        holding = []
        for case in cases:
            target, basis = passed[case.id].target or "", passed[case.id].basis
            if target in program.lines and basis == bases.of(case, known[1][case.id], target):
                holding.append(case.id)
        return holding
