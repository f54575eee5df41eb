import pytest
import yaml

from tests.authoring.drafting.shop import write_plugin
from tests.provider import Provider


@pytest.fixture
def provider(monkeypatch, no_keys):
    with Provider() as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        yield scripted


class Author:
    """`flow author` for the flow `x`, in the shop's plugin."""

    def __init__(self, greenroom):
        self.greenroom = greenroom
        self.file = greenroom.folder / "flows/x.yaml"
        self.kept = greenroom.folder / ".greenroom/authoring/x"

    def __call__(self, *words, code=0, answers=None, **options):
        given = [f"--answer={slot}={value}" for slot, value in (answers or {}).items()]
        command = ("flow", "author", "--name", "x", *words, *given)
        return self.greenroom.json(*command, code=code, **options)

    def asked(self, *words, **options):
        result = self(*words, code=1, **options)
        assert not self.file.exists()
        return [(issue["code"], issue["slot"]) for issue in result["issues"]]

    @property
    def flow(self):
        return yaml.safe_load(self.file.read_text())

    @property
    def calls(self):
        return [(step.get("tool"), step.get("with")) for step in self.flow["steps"]]


@pytest.fixture
def author(greenroom):
    write_plugin(greenroom)
    return Author(greenroom)
