"""No file of the flow holds a secret. A finding never quotes it."""

from collections.abc import Iterator

from greenroom.authoring.build.subject import Subject, Verdict
from greenroom.core.diagnostic import Diagnostic, Place

_FIX = (
    "put it in the environment, and name the variable under a source's `credentials` or a "
    "command's `env`; then replace it, since the file may have been shared"
)


def check(subject: Subject) -> Iterator[Verdict]:
    for file, found in subject.secrets.items():
        places = (Place(file, one.line) for one in found)
        yield [Diagnostic("secret:literal", "a secret is written here", at, _FIX) for at in places]
