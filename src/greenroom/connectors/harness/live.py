"""The runtime's `Harnesses` port. It holds no provider: the job's own `Models` answer."""

import asyncio
import importlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.core.message import Json
from greenroom.runtime.execution import Execution

if TYPE_CHECKING:
    from greenroom.runtime.harness.session import Session


@dataclass(frozen=True)
class LiveHarnesses:
    root: Path
    environment: Mapping[str, str] = field(repr=False)
    hosts: Callable[[Execution], Collection[str]]  # that a session may reach now

    async def run(self, session: "Session") -> Json:
        # A server and its parsers are slow to import, and most plugins have no harness.
        await asyncio.to_thread(importlib.import_module, "greenroom.connectors.harness.hosting")
        from greenroom.connectors.harness.hosting import host

        return await host(self, session)
