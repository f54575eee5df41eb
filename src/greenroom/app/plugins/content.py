"""Which of a plugin's files quote production, as kept cases and recordings do."""

from collections.abc import Collection

from greenroom.app.context import Context
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.evals.cassettes.format import CASSETTES, STEPS
from greenroom.spec.load import PluginLoader
from greenroom.store.files.plugin_folder import CASES


def is_content(path: str, text: str, limits: Limits) -> bool:
    """A file of cases that cannot be read may hold a kept one."""
    if not path.startswith(f"{CASES}/"):
        return path.startswith((f"{CASSETTES}/", f"{STEPS}/"))
    loader = PluginLoader(limits)
    try:
        loader.add_cases(text, path)
        return bool(loader.finish().kept_jobs)
    except GreenroomError:
        return True


def look_at_files(context: Context, route: str, revision: str, files: Collection[str]) -> None:
    """Call this before such files are shown."""
    if files:
        context.record("content.view", revision, route=route, count=len(files))
