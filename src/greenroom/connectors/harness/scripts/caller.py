"""Calls a harness's function with the JSON on standard input, and writes what it returns.

caller.py FILE:FUNCTION ANSWER_FILE
"""

import sys

if __name__ == "__main__":
    del sys.path[0]  # this folder

import dataclasses
import importlib
import importlib.util
import inspect
import json
import os
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any


def main(named: str, answer: Path) -> None:
    file, _, name = named.rpartition(":")
    given = json.load(sys.stdin)
    function = getattr(imported(Path(file).absolute()), name)
    history = json.loads(Path(os.environ["GREENROOM_HISTORY_FILE"]).read_bytes())
    offered = {"history": history, "thread_id": os.environ["GREENROOM_THREAD_ID"]}
    wanted = inspect.signature(function).parameters
    takes_any = any(one.kind is one.VAR_KEYWORD for one in wanted.values())
    result = function(given, **{k: v for k, v in offered.items() if k in wanted or takes_any})
    if inspect.iscoroutine(result):
        import asyncio

        result = asyncio.run(result)
    text = json.dumps(result, default=plain, ensure_ascii=False, allow_nan=False)
    answer.write_bytes(text.encode(errors="replace"))


def imported(file: Path) -> ModuleType:
    """It finds the modules beside it and above it, as far up as the plugin's folder."""
    folders = [folder for folder in file.parents if folder.is_relative_to(Path.cwd())]
    home = next((one for one in folders if not (one / "__init__.py").exists()), Path.cwd())
    sys.path[:0] = map(str, folders)
    if home != file.parent:
        return importlib.import_module(".".join(file.relative_to(home).with_suffix("").parts))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)
    spec.loader.exec_module(module)
    return module


def plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if hasattr(value, "isoformat"):
        return value.isoformat()
    raise TypeError(f"it returned a {type(value).__name__}; return text, or what JSON can hold")


if __name__ == "__main__":
    code = 0
    try:
        main(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(Path.cwd())]
        sys.stderr.writelines(
            [*traceback.format_list(own), *traceback.format_exception_only(error)]
        )
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # a library's thread must not keep a finished session open
