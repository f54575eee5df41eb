"""What a tool policy says of a call."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from greenroom.api.calling import Location, call
from greenroom.app.policy.checking import Check, Checked, check_call
from greenroom.app.policy.drafts import Draft
from greenroom.app.tenant import limits_from
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.policy.situation import Situation
from greenroom.policy.spelling import arguments_from
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.location import DEFAULT_TENANT

Decision: TypeAlias = Checked  # has the keys of `greenroom policy check --json`


def decide(
    function: str,
    args: Mapping[str, Any] | None = None,
    *,
    agent: str | None = None,
    tainted: bool = False,
    level: str | None = None,
    after: Sequence[str] = (),
    at: datetime | str | None = None,
    policy: Location | None = None,
    plugin: Location = ".",
    tenant: str = DEFAULT_TENANT,
) -> Decision:
    """Under the tenant's policy, or the one in the file `policy`. Nothing runs or is recorded.

    `after` names the functions that the job has called so far.
    """
    limits = limits_from(os.environ)
    try:
        text = msgspec.json.encode({} if args is None else dict(args)).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise GreenroomError.of("bad-args", f"the arguments are not JSON: {error}") from None
    situation = Situation(
        function=function,
        args=arguments_from(text, limits),
        agent=agent,
        tainted=tainted,
        level=level,
        after=(after,) if isinstance(after, str) else tuple(after),
        at=at.astimezone().isoformat() if isinstance(at, datetime) else at,
    )
    draft = None
    if policy is not None:
        file = os.fspath(policy)
        written = PluginFolder(Path(), limits).read_text(file)
        if written is None:
            fix = "`greenroom policy export -o FILE` writes one"
            raise GreenroomError.of("no-file", "no such file", fix, Place(file))
        draft = Draft(text=written, file=file)
    return call(check_call, Check(call=situation, draft=draft), plugin, tenant)
