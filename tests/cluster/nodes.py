"""Real nodes, each a process of its own in an empty folder."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import httpx2

from greenroom.app.opening import open_context
from greenroom.app.runs.handing import hand_over, queue_of
from greenroom.app.runs.starting import RunRequest, start_run
from greenroom.connectors.temporal.client import link_to
from greenroom.connectors.temporal.names import workflow_id
from greenroom.connectors.temporal.settings import settings_from
from greenroom.store.pooled_runs import Pooled
from tests.command import EXECUTABLE, Greenroom
from tests.edge import eventually
from tests.runtime import shop


class RunningNode:
    """It has the settings of this process, and those given. It is ready once it is made."""

    def __init__(self, *options, **settings):
        self._home = tempfile.TemporaryDirectory()
        self.folder, self._log = Path(self._home.name, "empty"), Path(self._home.name, "log")
        self.folder.mkdir()
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [EXECUTABLE, "node", "--json", *options],
                cwd=self.folder,
                env={**os.environ, **settings},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                process_group=0,
            )
        printed = ""
        while line := self.process.stdout.readline():
            printed += line
            if line.rstrip().endswith("}"):
                break
        assert printed, self.log
        self.about = json.loads(printed)
        self.name = self.about["node"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            self.stop()
        self.process.stdout.close()
        log = self.log
        self._home.cleanup()
        assert "Traceback" not in log, log

    @property
    def log(self):
        return self._log.read_text()

    def readiness(self):
        url = f"http://127.0.0.1:{self.about['port']}/readyz"
        return httpx2.get(url, trust_env=False, timeout=60).json()["status"]

    def signal_group(self, number):
        """As a terminal sends Ctrl-C: to the node, and to the children that share its group."""
        os.killpg(self.process.pid, number)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(90) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()


class OfTenant(Greenroom):
    """So that tests can share a node, and nothing else."""

    def __init__(self, folder, tenant):
        super().__init__(folder)
        self.tenant = tenant

    def __call__(self, *words, **options):
        return super().__call__("--tenant", self.tenant, *words, **options)


class Shop(shop.Shop):
    """Its ledger is in the test's folder, wherever its tools run."""

    def __init__(self, greenroom, provider=None):
        super().__init__(greenroom, provider)
        self.tenant = getattr(greenroom, "tenant", "default")
        code = shop.CODE
        for name in ("ledger", "go"):
            code = code.replace(f'Path("{name}")', f"Path({str(greenroom.folder / name)!r})")
        greenroom.write("shop.py", code)

    def opened(self):
        return open_context(self.greenroom.folder, self.tenant, os.environ)

    def start(self, name="flow", given=None, **more):
        """The job's id, at once."""
        with self.opened() as context:
            return start_run(context, RunRequest(name=name, input=given, **more)).id

    def show(self, job):
        return self.greenroom.json("job", "show", job)

    def ended(self, job):
        return eventually(lambda: (shown := self.show(job))["ended_at"] and shown)

    def asked(self):
        return eventually(lambda: self.pending)[0]

    def with_workflow(self, job, pool, work):
        with self.opened() as context:
            name = workflow_id(queue_of(context.tenant, pool), job)
        return link_to(settings_from(os.environ)).call(lambda client: work(client, name), 120)

    def workflow(self, job, pool="default"):
        """Its status in Temporal."""

        async def status(client, name):
            return (await client.get_workflow_handle(name).describe()).status.name

        return self.with_workflow(job, pool, status)

    def start_looking(self, job):
        """Signals its workflow, and changes nothing in the store."""
        with self.opened() as context:
            hand_over(context.tenant, [Pooled(job, "default", -1)])

    def terminate_workflow(self, job):
        self.with_workflow(
            job, "default", lambda client, name: client.get_workflow_handle(name).terminate()
        )

    def histories(self, job, pool="default"):
        """The events of each run of its workflow, the first run first."""

        async def fetched(client, name):
            runs, run = [], None
            while not runs or run:
                history = await client.get_workflow_handle(name, run_id=run).fetch_history()
                runs.insert(0, history.events)
                first = history.events[0].workflow_execution_started_event_attributes
                run = first.continued_execution_run_id
            return runs

        return self.with_workflow(job, pool, fetched)


def takers(shown):
    """The nodes that took a job, in order."""
    return [step["node"] for step in shown["steps"] if step["pool"]]
