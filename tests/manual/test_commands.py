"""The commands of each page run, in order, on a copy of the demo. The models are scripted."""

import shutil
from contextlib import ExitStack

import pytest

from tests.command import Greenroom
from tests.manual.pages import WRITTEN, commands_of
from tests.manual.reader import Reader, Scene, entry_for
from tests.manual.scenes import SCENES, answer
from tests.provider import Provider

_CLUSTER = "needs PostgreSQL and Temporal; tests/cluster runs the like"
NOT_RUN = {"cluster": _CLUSTER, "nodes": _CLUSTER, "postgresql": _CLUSTER}


def runnable(page):
    """`--nodes` needs the cluster too."""
    commands = [] if page in NOT_RUN else commands_of(page)
    return [command for command in commands if "--nodes" not in command.words]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual") / "demo"
    Greenroom(folder.parent).json("demo", folder)
    return folder


@pytest.fixture
def reader(tmp_path, monkeypatch, no_keys):
    (tmp_path / "plugin").mkdir()
    with ExitStack() as stack:
        provider = stack.enter_context(Provider(answer))
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield Reader(tmp_path / "plugin", monkeypatch, stack, provider)


@pytest.mark.parametrize("page", list(filter(runnable, WRITTEN)))
def test_a_page_can_be_followed(page, demo, reader):
    scene = SCENES.get(page, Scene())
    reader.demo = demo
    if not scene.starts_empty:
        shutil.copytree(demo, reader.folder, dirs_exist_ok=True)
    scene.prepare(reader)
    for command in runnable(page):
        reader.follow(command, scene)


def test_each_scene_is_of_commands_that_its_page_still_has():
    for page, scene in SCENES.items():
        for start in [*scene.before, *scene.exits]:
            assert any(entry_for(one, {start: True}) for one in runnable(page)), (page, start)
