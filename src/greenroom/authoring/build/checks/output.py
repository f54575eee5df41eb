"""Each answer that a flow can give fits its `output` schema."""

from collections.abc import Iterator

from greenroom.authoring.build.fitting import Fitting
from greenroom.authoring.build.naming import dotted
from greenroom.authoring.build.schemas import shape_of
from greenroom.authoring.build.subject import Subject, Verdict, not_measured
from greenroom.core.diagnostic import Diagnostic


def check(subject: Subject) -> Iterator[Verdict]:
    for name in subject.flows:
        schema, lines = subject.program.flows[name].output, subject.program.lines[name]
        if schema is None:
            continue
        wanted = shape_of(schema, "")
        for path, answer in subject.inference.trace(name).answers.items():
            fitting = Fitting(answer, wanted, "the answer", lists_all=False)
            found = [
                Diagnostic("output:mismatch", one.message, lines.place(*path, *one.path), one.fix)
                for one in fitting.misfits
            ]
            for why, at in fitting.unknown.items():
                message = f"{dotted(('answer', *at))}: {why}"
                found.append(not_measured(message, lines.place(*path, *at)))
            yield found
