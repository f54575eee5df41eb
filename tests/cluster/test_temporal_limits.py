"""A real Temporal server that answers, but does not take all that it is told."""

from contextlib import closing

import pytest

from greenroom.app.runs.handing import hand_over
from greenroom.connectors.temporal.names import task_queue, workflow_id
from greenroom.core.job import Origin
from greenroom.store import pooled_runs, runs
from tests.cluster.nodes import Shop
from tests.runtime.shop import refund
from tests.services import TEMPORAL_VARIABLE, Temporal, free_port, shared_server

MOST_SIGNALS = 2


class Limited(Temporal):
    def __init__(self, limit):
        super().__init__()
        self._limit = limit

    def _launch(self, command, answers, **options):
        return super()._launch(
            [*command, "--dynamic-config-value", self._limit], answers, **options
        )


@pytest.fixture
def limited(limit):
    shared_server(TEMPORAL_VARIABLE)
    with closing(Limited(limit)) as server:
        yield server.start()


@pytest.fixture
def untold(greenroom, limited, monkeypatch):
    """The tenant, and a way to start jobs of which Temporal is not told."""
    shop = Shop(greenroom)
    shop.flow(refund())

    def started(count):
        monkeypatch.setenv("GREENROOM_TEMPORAL", f"127.0.0.1:{free_port()}")
        jobs = [shop.start() for _ in range(count)]
        monkeypatch.setenv("GREENROOM_TEMPORAL", limited.address)
        return [pooled_runs.Pooled(job, "default", 0) for job in jobs]

    with shop.opened() as context:
        yield context.tenant, started


def problems(tenant, jobs):
    with tenant.store().reading() as connection:
        return [runs.run_of(connection, one.job).problem for one in jobs]


@pytest.mark.parametrize("limit", [f"history.maximumSignalsPerExecution={MOST_SIGNALS}"])
def test_a_workflow_that_takes_no_more_signals_holds_up_no_other_job(untold, limited):
    tenant, started = untold
    full, other = started(2)
    for _ in range(MOST_SIGNALS):
        hand_over(tenant, [full._replace(signals=-1)])

    hand_over(tenant, [full, other])

    refusal = "refused a request: exceeded workflow execution limit for signal events"
    said = f"Temporal at {limited.address} {refusal}; see its log and its limits"
    assert problems(tenant, [full, other]) == [said, None]


@pytest.mark.parametrize("limit", ["frontend.namespaceRPS=2"])
def test_past_its_rate_only_the_jobs_that_it_did_not_take_are_left_to_tell(untold):
    tenant, started = untold
    jobs = started(25)

    hand_over(tenant, jobs)

    found = dict(zip(jobs, problems(tenant, jobs), strict=True))
    left = {one for one, problem in found.items() if problem}
    assert 0 < len(left) < len(jobs)
    assert any("is at a limit: namespace rate limit exceeded" in found[one] for one in left)
    with tenant.store().reading() as connection:
        assert set(pooled_runs.untold(connection, "default", 2**62, 100)) == left


def test_the_longest_workflow_id_fits_a_server_that_allows_255_characters():
    job = max((origin.id_prefix for origin in Origin), key=len) + "0" * 16
    assert len(workflow_id(task_queue("0" * 12, "t" * 40, "p" * 40), job)) <= 255
