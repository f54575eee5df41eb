import asyncio
import os
import signal
import sys
from textwrap import dedent

import jsonschema
import pytest

from greenroom.core.limits import Limits
from greenroom.runtime.ports import SourceError, ToolResult, UnknownOutcomeError
from greenroom.spec.listing import from_stored, stored_listing
from greenroom.spec.python_files import with_imports
from tests.connectors.live import is_alive, live, until, written

pytestmark = pytest.mark.anyio


def source(root, text, others=None, **options):
    files = {"tools/t.py": dedent(text), **(others or {})}
    pinned = with_imports(["tools/t.py"], files.get)
    return live(root, {"t": {"python": "./tools/t.py"}}, pinned, **options)


async def test_public_functions_are_described_by_their_hints_without_pydantic(tmp_path):
    text = '''
        import functools, sys
        from os.path import join
        class Order: ...
        def _private(): ...
        def find(id: str, note, tags: list[str] | None = None, limit: int = 5):
            """Finds an order.

            By its id."""
        @functools.cache
        def loaded(**more): return "pydantic" in sys.modules
    '''
    async with source(tmp_path, text) as tools:
        find, loaded = await tools.functions("t")
        assert await tools.use("t.loaded", anything=1) == ToolResult(False)
    assert (find.name, find.file, find.stated) == ("t.find", "tools/t.py", None)
    assert find.description == "Finds an order.\n\nBy its id."
    assert find.inputs().schema == {
        "type": "object",
        "properties": {
            "id": {"type": "string"},
            "note": {},
            "tags": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "null"}]},
            "limit": {"type": "integer", "default": 5},
        },
        "required": ["id", "note"],
        "additionalProperties": False,
    }
    assert loaded.inputs().schema["additionalProperties"] is True
    body = stored_listing([loaded, find])
    assert body == stored_listing([find, loaded]) == stored_listing(from_stored("t", body))
    assert from_stored("t", body)[0].inputs() == find.inputs()


async def test_all_chooses_the_functions(tmp_path):
    text = "from lib import far, RATE\n__all__ = ['far', 'RATE']\ndef near(): ..."
    async with source(tmp_path, text, {"lib.py": "RATE = 2\ndef far(): return 1"}) as tools:
        assert [one.name for one in await tools.functions("t")] == ["t.far"]
        assert await tools.use("t.near") == ToolResult(error="tools/t.py has no function 'near'")


async def test_arguments_become_the_hinted_types(tmp_path):
    text = """
        from __future__ import annotations
        import dataclasses, datetime, decimal, enum, sqlite3
        from typing import Annotated, TypedDict
        from pydantic import BaseModel, Field
        import other
        class Item(BaseModel):
            sku: str
        @dataclasses.dataclass
        class Spot:
            x: float
        class Size(enum.Enum):
            BIG = "big"
        class Row(TypedDict):
            day: datetime.date
        def take(count: int, /, items: list[Item], rival: other.Item, spot: Spot, size: Size,
                 rows: list[Row], price: Annotated[decimal.Decimal, "In euros"], rate: float,
                 later: Unknown, most: int = Field(3, gt=0), db: sqlite3.Connection = None):
            return repr((count, items, rival, spot, size, rows, price, rate, later, most))
    """
    other = {"other.py": "import pydantic\nclass Item(pydantic.BaseModel):\n  n: int"}
    args = {
        "count": 2.0,
        "items": [{"sku": "a"}],
        "rival": {"n": 1},
        "spot": {"x": 1},
        "later": 0,
        "size": "big",
        "rows": [{"day": "2026-01-02"}],
        "price": 42.5,
        "rate": 1,
    }
    async with source(tmp_path, text, other) as tools:
        schema = (await tools.functions("t"))[0].inputs().schema
        assert (await tools.use("t.take", **args)).value == (
            "(2, [Item(sku='a')], Item(n=1), Spot(x=1.0), <Size.BIG: 'big'>, "
            "[{'day': datetime.date(2026, 1, 2)}], Decimal('42.5'), 1.0, 0, 3)"
        )
        assert (await tools.use("t.take", **args, most=0)).error == (
            "the argument 'most' does not fit: Input should be greater than 0"
        )
        assert (await tools.use("t.take", **args, db=1)).error == "there is no argument 'db'"
        assert (await tools.use("t.take")).error == "the argument 'count' is missing"
    jsonschema.validate(args, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({**args, "rival": {"sku": "a"}})
    assert schema["properties"]["price"]["description"] == "In euros"
    assert set(schema["required"]) == set(args)


async def test_results_become_plain_json(tmp_path):
    text = r"""
        import collections, dataclasses, datetime, decimal, enum, pathlib, sqlite3, uuid, pydantic
        @dataclasses.dataclass
        class Paid:
            day: datetime.date
            amount: decimal.Decimal
        class Model(pydantic.BaseModel):
            at: datetime.time
        class Name(str): ...
        db = sqlite3.connect(":memory:")
        db.row_factory = sqlite3.Row
        def give():
            return [
                Paid(datetime.date(2026, 1, 2), decimal.Decimal("1.10")), Model(at="10:30"),
                {10, 9}, {None: float("nan"), 1: -float("inf")}, "a\ud83d", (n for n in (1, 2)),
                enum.Enum("E", "A").A, pathlib.Path("a/b"), uuid.UUID(int=0).bytes[:0], b"\xff",
                collections.namedtuple("P", "x")(1), collections.Counter("aa"), Name("n"), 2**70,
                db.execute("select 1 as n").fetchall(), {"k": 1}.values(),
            ]
    """
    async with source(tmp_path, text) as tools:
        assert await tools.use("t.give") == ToolResult(
            [
                *({"day": "2026-01-02", "amount": "1.10"}, {"at": "10:30:00"}, [9, 10]),
                *({"null": None, "1": None}, "a\ufffd", [1, 2], 1, "a/b", "", "/w=="),
                *({"x": 1}, {"a": 2}, "n", 2**70, [{"n": 1}], [1]),
            ]
        )


async def test_a_result_past_a_limit_says_that_the_call_ran(tmp_path):
    text = """
        import itertools
        def text(n): return "x" * n
        def endless(): return itertools.count()
        def nested(n): return [nested(n - 1)] if n else 0
        def ring():
            it = {}
            it["it"] = it
            return it
    """
    large = (
        "the call did run, but its result is larger than 1,000 bytes, "
        "a quarter of GREENROOM_MAX_RECORD_BYTES"
    )
    deep = (
        "the call did run, but its result is nested more than 5 deep, "
        "or holds itself (GREENROOM_MAX_NESTING)"
    )
    async with source(tmp_path, text, limits=Limits(record_bytes=4000, nesting=5)) as tools:
        assert (await tools.use("t.text", n=998)).value == "x" * 998
        assert (await tools.use("t.nested", n=5)).value == [[[[[0]]]]]
        assert await tools.use("t.text", n=999) == ToolResult(error=large)
        assert await tools.use("t.endless") == ToolResult(error=large)
        assert await tools.use("t.nested", n=6) == ToolResult(error=deep)
        assert await tools.use("t.ring") == ToolResult(error=deep)


async def test_a_raise_is_an_error_and_a_print_goes_to_stderr(tmp_path, capfd):
    text = """
        import os, sys
        print("loading")
        def wrong(): raise ValueError("no such order")
        def leave(): sys.exit(3)
        async def leave_later(): sys.exit("bye")
        def ask(): return input()
        def noisy():
            os.write(1, b"raw\\n")
            return 1
    """
    async with source(tmp_path, text) as tools:
        assert await tools.use("t.wrong") == ToolResult(error="ValueError: no such order")
        assert await tools.use("t.leave") == ToolResult(error="SystemExit: 3")
        assert await tools.use("t.leave_later") == ToolResult(error="SystemExit: bye")
        assert (await tools.use("t.ask")).error.startswith("EOFError")
        assert await tools.use("t.noisy") == ToolResult(1)
    assert capfd.readouterr() == ("", "loading\nraw\n")


async def test_pinned_modules_run_as_if_they_lay_in_the_folder(tmp_path):
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/t.py").write_text("raise Exception('the draft')")
    (tmp_path / "json.py").write_text("raise Exception('not the library')")
    text = """\ufeff
import calendar, json, os, state, yaml as sibling, shop.prices.net
from tools import state as by_package
from .state import seen
from shop import tax
def where(): return [os.getcwd(), __file__, calendar.isleap(2028), sibling.safe_load("1")]
def same(): return [state is by_package, seen is state.seen, shop.prices.net.RATE, tax.RATE]
def environment(): return sorted(n for n in os.environ if n.startswith(("GREENROOM", "SHOP")))
"""
    others = {
        "tools/state.py": "seen = []",
        "tools/calendar.py": "",
        "tools/yaml.py": "from yaml import safe_load",
        "shop/__init__.py": "",
        "shop/tax.py": "RATE = 7",
        "shop/prices/net.py": "from ..tax import RATE",
    }
    environment = {"GREENROOM_TOKEN": "t", "GREENROOM_DB": "d", "SHOP": "s"}
    async with source(tmp_path, text, others, environment=environment) as tools:
        assert await tools.use("t.where") == ToolResult(
            [str(tmp_path), str(tmp_path / "tools/t.py"), True, 1]
        )
        assert (await tools.use("t.same")).value == [True, True, 7, 7]
        assert (await tools.use("t.environment")).value == ["SHOP"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nimport lib", "lib.py:2: ZeroDivisionError: division by zero"),
        ("import nowhere", "tools/t.py:1: ModuleNotFoundError: No module named 'nowhere'; install"),
        ("import os\nos._exit(4)", "tools/t.py cannot be imported: its Python process exited with"),
        ("x = 1", "tools/t.py: there is no public function; define"),
        ("import socket\ndef f(s: socket.socket): ...", "tools/t.py:2: JSON cannot stand for"),
    ],
)
async def test_a_file_that_cannot_be_loaded_names_its_place(tmp_path, text, said):
    async with source(tmp_path, text, {"lib.py": "\n1 / 0"}) as tools:
        with pytest.raises(SourceError) as raised:
            await tools.functions("t")
        assert str(raised.value).startswith(said)
        assert await tools.use("t.f") == ToolResult(error=str(raised.value))


async def test_calls_run_at_once(tmp_path):
    text = """
        import asyncio, threading
        threads, tasks = threading.Barrier(20), asyncio.Barrier(20)
        def meet(n):
            threads.wait()
            return n
        async def meet_async(n):
            await tasks.wait()
            return n
    """
    async with source(tmp_path, text) as tools:
        calls = [tools.use(name, n=n) for name in ("t.meet", "t.meet_async") for n in range(20)]
        assert [one.value for one in await asyncio.gather(*calls)] == [*range(20)] * 2


HANGING = """
    import atexit, os, pathlib, re, subprocess, time
    atexit.register(pathlib.Path("exited").touch)
    def pid(): return os.getpid()
    def child(): return subprocess.Popen(["sleep", "60"]).pid
    def hang(): time.sleep(60)
    def spin():
        pathlib.Path("spinning").write_text(f"{os.getpid()} {child()}")
        re.match("(a*)*b", "a" * 80)  # never lets another thread run
    def crash(): os._exit(7)
    def wait():
        pathlib.Path("waiting").write_text("yes")
        while not os.path.exists("go"):
            time.sleep(0.01)
        return os.getpid()
"""


async def test_a_worker_with_a_hung_call_is_killed_once_its_other_calls_end(tmp_path):
    async with source(tmp_path, HANGING) as tools:
        first, child = (await tools.use("t.pid")).value, (await tools.use("t.child")).value
        other = asyncio.create_task(tools.use("t.wait"))
        hung = asyncio.create_task(tools.use("t.hang", 0.05))
        while (second := (await tools.use("t.pid")).value) == first:
            await asyncio.sleep(0.01)
        assert is_alive(first) and not hung.done()  # it could still take effect
        (tmp_path / "go").touch()
        assert await other == ToolResult(first)
        with pytest.raises(UnknownOutcomeError, match=r"did not end within 0\.05 s"):
            await hung
        await until(lambda: not is_alive(first) and not is_alive(child))
        assert not (tmp_path / "exited").exists()
    assert not is_alive(second) and (tmp_path / "exited").exists()


async def test_a_dead_worker_is_an_unknown_outcome_and_is_replaced(tmp_path):
    async with source(tmp_path, HANGING) as tools:
        with pytest.raises(UnknownOutcomeError, match="its Python process exited with code 7"):
            await tools.use("t.crash")
        pid = (await tools.use("t.pid")).value
        os.kill(pid, signal.SIGINT)
        assert await tools.use("t.pid") == ToolResult(pid)


async def test_a_cancelled_call_harms_no_other_and_keeps_its_time_limit(tmp_path):
    async with source(tmp_path, HANGING) as tools:
        starting, other = (asyncio.create_task(tools.use("t.pid")) for _ in range(2))
        await asyncio.sleep(0)
        starting.cancel()
        pid = (await other).value
        hanging = asyncio.create_task(tools.use("t.hang", 0.2))
        await asyncio.sleep(0)
        hanging.cancel()
        await until(lambda: not is_alive(pid))
        running = asyncio.create_task(tools.use("t.wait"))
        await written(tmp_path / "waiting")
    with pytest.raises(UnknownOutcomeError):
        await running


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the worker must get to notice")
async def test_a_busy_worker_and_its_children_die_with_their_parent(tmp_path, request):
    script = f"""
import asyncio, pathlib
from tests.connectors.live import live
async def main():
    files = {{"t.py": {dedent(HANGING)!r}}}
    async with live(pathlib.Path({str(tmp_path)!r}), {{"t": {{"python": "t.py"}}}}, files) as tools:
        await tools.use("t.spin")
asyncio.run(main())
"""
    root = request.config.rootpath
    parent = await asyncio.create_subprocess_exec(sys.executable, "-c", script, cwd=root)
    pids = (await written(tmp_path / "spinning")).split()
    parent.kill()
    await parent.wait()
    try:
        await until(lambda: not any(map(is_alive, pids)))
    finally:
        for pid in filter(is_alive, pids):
            os.kill(int(pid), signal.SIGKILL)


async def test_whatever_goes_wrong_in_a_hook_is_its_error(tmp_path):
    text = "import os\nasync def _cap(call): return {'n': call['n'] + 1}\ndef die(_): os._exit(1)"
    async with live(tmp_path, files={"my-hooks.v2.py": text}) as tools:

        async def hook(name, file="my-hooks.v2.py"):
            return await tools.hook("key", f"{file}:{name}", {"n": 1}, 20)

        assert await hook("_cap") == ToolResult({"n": 2})
        assert await hook("none") == ToolResult(error="my-hooks.v2.py has no function 'none'")
        assert await hook("die") == ToolResult(error="its Python process exited with code 1")
        assert "'gone.py' is not a Python file of this" in (await hook("f", "gone.py")).error
