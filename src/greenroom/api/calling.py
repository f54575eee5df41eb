"""Runs an operation for the Python API: on the plugin's store, or on the edge of GREENROOM_URL."""

import os
from pathlib import Path
from typing import TypeAlias

from greenroom.app.opening import open_context, tenant_to_use
from greenroom.app.operation import Operation, Q, R, checked

Location: TypeAlias = str | os.PathLike[str]


def call(operation: Operation[Q, R], request: Q, plugin: Location, tenant: str) -> R:
    request = checked(request)
    if url := os.environ.get("GREENROOM_URL", "").strip():
        from greenroom.connectors.edge import EdgeClient

        token = os.environ.get("GREENROOM_TOKEN", "").strip()
        tenant_to_use(tenant, token)
        result: R = EdgeClient(url, token).call(operation.name, request, operation.result_type)
        return result
    with open_context(Path(plugin), tenant, os.environ) as context:
        return operation(context, request)
