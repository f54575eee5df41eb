"""Temporal answers, if jobs are handed to it."""

import os
from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.connectors.temporal.settings import settings_from
from greenroom.core.errors import GreenroomError, UnavailableError

_SECONDS = 10


def check(examination: Examination) -> Iterator[Finding]:
    try:
        if settings := settings_from(os.environ):
            from greenroom.connectors.temporal import client

            client.link_to(settings).call(lambda one: client.check(one, settings), _SECONDS)
    except GreenroomError as error:
        code = "temporal_unreachable" if isinstance(error, UnavailableError) else "temporal_setting"
        yield Finding(code, "error", f"{error}.", "env | grep -o '^GREENROOM_TEMPORAL[A-Z_]*'")
