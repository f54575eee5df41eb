"""Each path of an expression exists, and each operator can work on what it is given."""

from collections.abc import Iterator

from greenroom.authoring.build.subject import Subject, Verdict, not_measured
from greenroom.core.diagnostic import Diagnostic, warning


def check(subject: Subject) -> Iterator[Verdict]:
    first: dict[str, Diagnostic] = {}  # each reason is told once, where it is first met
    for name in subject.flows:
        lines = subject.program.lines[name]
        for (path, _), reading in subject.inference.trace(name).readings.items():
            place = lines.place(*path)
            found = [Diagnostic(one.code, one.message, place, one.fix) for one in reading.slips]
            found += [warning(one.code, one.message, place, one.fix) for one in reading.doubts]
            for why, read in reading.unknown.items():
                found.append(first.setdefault(why, not_measured(f"{read.path}: {why}", place)))
                if read.near:
                    message = f"the schema does not list {read.path}, though it allows other fields"
                    found.append(warning("unlisted-field", message, place, read.near))
            yield found
        for path, bare in subject.inference.trace(name).bare.items():
            message, fix = f"{bare} is only text here", f"write ${{{bare}}} for its value"
            yield [warning("bare-path", message, lines.place(*path), fix)]
