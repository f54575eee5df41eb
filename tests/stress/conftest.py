import itertools
import shutil

import pytest

from tests.command import Greenroom
from tests.support import chat, jsonl


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The demo's plugin with its cases recorded, and 300 more jobs in `more.jsonl`."""
    folder = tmp_path_factory.mktemp("stress") / "sample"
    greenroom = Greenroom(folder)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("GREENROOM_DB", "GREENROOM_URL", "GREENROOM_TOKEN"):
            patch.delenv(name, raising=False)
        greenroom("demo", folder)
        greenroom("test", "--record", "--plugin", folder)
    (folder / "synthetic-traces.jsonl").unlink()
    more = (chat(("orders.lookup", {"n": n}, f"{n} " * 500), id=f"more-{n}") for n in range(300))
    greenroom.write("more.jsonl", jsonl(*more))
    return folder


@pytest.fixture
def fresh_sample(sample, tmp_path):
    """Makes a copy of the sample at each call, in place of the last."""
    numbers = itertools.count()

    def copy():
        shutil.rmtree(tmp_path / "copies", ignore_errors=True)
        return shutil.copytree(sample, tmp_path / "copies" / str(next(numbers)) / "plugin")

    return copy
