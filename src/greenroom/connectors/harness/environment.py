"""Which of Greenroom's variables a harness gets: its settings, and the credentials it lists."""

import re
from collections.abc import Collection, Mapping

from greenroom.connectors.gateway.providers import keys_in
from greenroom.connectors.tools.processes import basic_environment

_NAMES_A_CREDENTIAL = re.compile(
    r"""PASSWORD|PASSWD|SECRET|CREDENTIAL|WEBHOOK|CONNECTION_STRING|COOKIE|HEADERS
    | (?:KEY|TOKEN)S?(?:_|$) | (?:^|_)(?:AUTH|AUTHORIZATION|DSN|JWT|PASS|PAT|PWD)(?:_|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_HOLDS_A_PASSWORD = re.compile(r"://[^/\s]*@|(?:password|pwd|key|token|secret)=", re.IGNORECASE)
_COUNT = re.compile(r"[0-9]{1,6}")  # as in MAX_TOKENS
_NOT_ITS_OWN = ("GREENROOM_", "OTEL_")  # an exporter would make traffic of a replay


def inherited(environment: Mapping[str, str], listed: Collection[str]) -> dict[str, str]:
    keys = keys_in(environment).values()
    settings = [
        name
        for name, value in environment.items()
        if not name.startswith(_NOT_ITS_OWN)
        and not _may_be_a_credential(name, value)
        and not any(key in value for key in keys)
    ]
    return basic_environment(environment, [*settings, *listed])


def what_was_withheld(complaint: str, names: Collection[str]) -> str:
    """A line for a failure that names one of the variables that the harness did not get."""
    named = sorted(set(re.findall(r"\w+", complaint)).intersection(names))
    fix = "list it in `env` under `harness`"
    return "".join(f"\n{name} is set, but was kept from the harness; {fix}" for name in named)


def _may_be_a_credential(name: str, value: str) -> bool:
    is_named_so = _NAMES_A_CREDENTIAL.search(name) and not _COUNT.fullmatch(value)
    return bool(is_named_so or _HOLDS_A_PASSWORD.search(value))
