"""Connects to Temporal, and says plainly why it could not."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import cache
from typing import TypeVar

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.converter import DataConverter
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RetryConfig, RPCError, RPCStatusCode, TLSConfig

from greenroom.connectors.temporal.failures import Wordless
from greenroom.connectors.temporal.names import JOB_WORKFLOW, LOOK_AGAIN, Turn, workflow_id
from greenroom.connectors.temporal.settings import ADDRESS, TemporalSettings
from greenroom.core.errors import UnavailableError

T = TypeVar("T")
PATIENCE = timedelta(seconds=5)
_REST_SECONDS = 3  # after a failure, so that a run of requests does not each wait it out
# By default the library retries a throttled call for longer than our patience, which would hide
# the server's answer. Nodes repeat whatever was not told.
_BRIEFLY = RetryConfig(max_elapsed_time_millis=750)
_REFUSALS = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED)
# What a call that got no answer ends in.
_SILENCES = (
    None,
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.UNKNOWN,
)
_LONGEST_REASON = 200


@cache
def _runtime() -> Runtime:
    """It tells the server nothing about this machine, and writes no log of its own."""
    silent = TelemetryConfig(logging=None)
    return Runtime(telemetry=silent, worker_heartbeat_interval=None, disable_environment_info=True)


async def connect(
    settings: TemporalSettings, identity: str | None = None, retries: RetryConfig | None = None
) -> Client:
    """Raises `UnavailableError`."""
    tls = settings.tls and TLSConfig(
        settings.tls.ca, settings.tls.server_name, settings.tls.certificate, settings.tls.key
    )
    connecting = Client.connect(
        settings.address,
        namespace=settings.namespace,
        api_key=settings.api_key,
        tls=tls or False,
        data_converter=DataConverter(failure_converter_class=Wordless),
        connect_timeout=PATIENCE,
        retry_config=retries,
        identity=identity,
        runtime=_runtime(),
    )
    try:
        return await asyncio.wait_for(connecting, PATIENCE.total_seconds())
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise explained(settings, error) from None


async def check(client: Client, settings: TemporalSettings) -> None:
    """That it answers, and lets this client into the namespace. Raises `UnavailableError`."""
    request = DescribeNamespaceRequest(namespace=settings.namespace)
    try:
        await client.workflow_service.describe_namespace(request, timeout=PATIENCE)
    except RPCError as error:
        raise explained(settings, error) from None


def explained(settings: TemporalSettings, error: Exception) -> UnavailableError:
    """The library words a failed connection as a dump of its Rust types."""
    status = error.status if isinstance(error, RPCError) else None
    said, tls = str(error).lower(), f"{ADDRESS}_TLS"
    what, fix = "cannot be reached", f"check that it runs, {ADDRESS} and {tls}"
    if status in _REFUSALS or "unauthenticated" in said or "permissiondenied" in said:
        what, fix = "refused this process's credentials", f"check {ADDRESS}_API_KEY"
    elif status is RPCStatusCode.NOT_FOUND and "namespace" in said:
        what = f"has no namespace {settings.namespace!r}"
        fix = f"create it, or set {ADDRESS}_NAMESPACE"
    elif status is RPCStatusCode.RESOURCE_EXHAUSTED:
        what = f"is at a limit: {_reason_in(error)}"
        fix = "raise that limit, or start less at a time"
    elif status not in _SILENCES:
        what, fix = f"refused a request: {_reason_in(error)}", "see its log and its limits"
    elif "invalidcertificate" in said or "invalid peer certificate" in said:
        what = "has a certificate that is not trusted, or not for that name"
        fix = f"check {tls}_CA and {tls}_SERVER_NAME"
    elif settings.tls and "refused" not in said and not isinstance(error, TimeoutError):
        fix = f"check that it runs with TLS, and {tls}_CERT and {tls}_KEY"
    return UnavailableError.of("temporal", f"Temporal at {settings.address} {what}", fix)


def _reason_in(error: Exception) -> str:
    return " ".join(str(error).split())[:_LONGEST_REASON].rstrip(".")


async def look_again(client: Client, queue: str, turn: Turn) -> None:
    """Starts the job's workflow if it has none. Telling it twice does no harm."""
    await client.start_workflow(
        JOB_WORKFLOW,
        turn,
        id=workflow_id(queue, turn.job),
        task_queue=queue,
        task_timeout=timedelta(seconds=min(turn.node_timeout, 60)),
        start_signal=LOOK_AGAIN,
        rpc_timeout=PATIENCE,
    )


class Link:
    """A connection for code that is not async. It may be used from any thread."""

    def __init__(self, settings: TemporalSettings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._failed: tuple[float, UnavailableError] | None = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="temporal", daemon=True).start()

    def call(self, work: Callable[[Client], Awaitable[T]], seconds: float | None = None) -> T:
        """Raises `UnavailableError`, at the latest after `seconds`."""
        if (failed := self._failed) and time.monotonic() < failed[0]:
            raise UnavailableError(*failed[1].diagnostics)
        try:
            return asyncio.run_coroutine_threadsafe(self._call(work, seconds), self._loop).result()
        except UnavailableError as error:
            self._failed = (time.monotonic() + _REST_SECONDS, error)
            raise

    async def _call(self, work: Callable[[Client], Awaitable[T]], seconds: float | None) -> T:
        client = self._client = self._client or await connect(self._settings, retries=_BRIEFLY)
        try:
            return await asyncio.wait_for(work(client), seconds)
        except (RPCError, TimeoutError) as error:
            raise explained(self._settings, error) from None


@cache
def link_to(settings: TemporalSettings) -> Link:
    return Link(settings)
