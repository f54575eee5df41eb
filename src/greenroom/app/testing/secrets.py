"""The secrets that this process holds, which must reach no recording and no report."""

import re
from collections.abc import Mapping

_SECRET_NAME = re.compile(r"(?:^|_)(?:KEY|APIKEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?)S?$")
_SHORTEST = 8


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    named = (value for name, value in environment.items() if _SECRET_NAME.search(name.upper()))
    return sorted(
        {one for one in named if len(one) >= _SHORTEST and not one.isalpha()}, key=len, reverse=True
    )
