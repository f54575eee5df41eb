"""The table of checks."""

from typing import Any

Check = Any
CHECKS: dict[str, Check] = {}
