"""Every trace that the edge took has become a job."""

import re
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.figures import count
from greenroom.store.health import traces_set_aside

_SETTING = re.compile(r"GREENROOM_MAX_[A-Z_]+")  # the rest of a reason may quote a span


def check(examination: Examination) -> Iterator[Finding]:
    with examination.reading() as connection:
        reasons = traces_set_aside(connection)
    if reasons:
        limits = sorted({name for reason in reasons for name in _SETTING.findall(reason)})
        first = f"Raise {' and '.join(limits)}" if limits else "Upgrade Greenroom"
        message = (
            f"The spans of {count(reasons.total(), 'trace')} are stored, but make no job; the "
            f"edge's log says why. {first}, and restart the edge, which reads them again."
        )
        yield Finding("spans_set_aside", "warning", message, examination.commands.here("serve"))
