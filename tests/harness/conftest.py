import json
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent

import pytest

from tests.command import Greenroom
from tests.streaming_provider import StreamingProvider

HERE = Path(__file__).parent


class Stand(Greenroom):
    """A plugin whose agent `own` is a harness."""

    def __init__(self, folder, monkeypatch):
        super().__init__(folder)
        self._monkeypatch = monkeypatch

    def agent(self, harness, name="own", **more):
        written = {"harness": {"own_tools": "safe"} | harness, **more}
        written["harness"] = {k: v for k, v in written["harness"].items() if v is not None}
        self.write(f"agents/{name}.yaml", json.dumps(written, indent=1))

    def script(self, code, harness=(), **more):
        """It starts in a moment, as it has `bare` in place of an SDK."""
        self.copy("bare.py")
        self.write("agent.py", "from bare import *\n" + dedent(code))
        self.agent({"command": ["python", "agent.py"], **dict(harness)}, **more)

    def copy(self, name):
        self.write(name, (HERE / name).read_text())

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def case(self, *checks, **more):
        case = {"id": "one", "agent": "own", "checks": list(checks)}
        case |= {} if "turns" in more else {"input": "Where is A-1?"}
        self.write("evals/cases/one.yaml", json.dumps(case | more))

    @contextmanager
    def provider(self, answers):
        """Afterwards there is neither a provider nor a key."""
        with StreamingProvider(answers) as provider, self._monkeypatch.context() as patch:
            for name, value in provider.environment.items():
                patch.setenv(name, value)
            yield provider

    def run(self, *words, said="Where is A-1?", code=0):
        """The job, as `job show` has it."""
        return self.json("job", "show", self.json("run", "own", said, *words, code=code)["id"])

    def tested(self, *words, code=0):
        return self.json("test", *words, code=code)["cases"][0]

    @property
    def cassette(self):
        return json.loads((self.folder / "evals/cassettes/one.json").read_text())


@pytest.fixture
def stand(greenroom, monkeypatch, no_keys):
    return Stand(greenroom.folder, monkeypatch)
