"""A test run as JUnit XML, with one suite for each agent or flow."""

from collections import Counter, defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from greenroom.evals.results import CaseResult, Outcome, SuiteResult
from greenroom.evals.suite_report import holds
from greenroom.reports.testing.wording import as_text, in_a_line, visible

MARKS = ("<testsuite", '<?xmlversion="1.0"encoding="utf-8"?><testsuite')
_TAGS = {
    Outcome.FAILED: "failure",
    Outcome.STALE: "failure",
    Outcome.ERRORED: "error",
    Outcome.NOT_MEASURED: "skipped",
}


def render(result: SuiteResult, *, allow_stale: bool) -> str:
    by_target: dict[str, list[CaseResult]] = defaultdict(list)
    for case in result.cases:
        by_target[visible(case.target or "cases")].append(case)
    root = Element("testsuites", name="greenroom", time=f"{result.seconds:.3f}")
    for target, cases in by_target.items():
        seconds = sum(case.seconds for case in cases)
        suite = SubElement(root, "testsuite", name=target, time=f"{seconds:.3f}")
        suite.extend([_testcase(case, target, allow_stale) for case in cases])
        _count(suite)
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _testcase(case: CaseResult, target: str, allow_stale: bool) -> Element:
    element = Element("testcase", name=visible(case.id), classname=target)
    element.set("time", f"{case.seconds:.3f}")
    if case.file:
        element.attrib.update(file=visible(case.file), line=str(case.line or 1))
    text = as_text([case])
    if case.runs > 1:
        text += f"\n  {case.passes} of {case.runs} runs passed"
    if not holds(case, allow_stale=allow_stale):
        tag = _TAGS[case.outcome]
        SubElement(element, tag, type=case.outcome.value, message=in_a_line(case)).text = text
    elif case.outcome is Outcome.STALE or case.notes or case.runs > 1:
        SubElement(element, "system-out").text = text
    return element


def _count(element: Element) -> None:
    tags = Counter(inner.tag for inner in element.iter())
    names = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    element.attrib.update({name: str(tags[tag]) for name, tag in names.items()})
