"""What a scripted model says."""

from typing import Any, TypeAlias

Script: TypeAlias = list[Any]
