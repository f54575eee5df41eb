"""The commands that reports offer, quoted so that they run as printed."""

import shlex
from collections.abc import Sequence

from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.store.files.trace_files import can_be_read_again
from greenroom.store.location import DEFAULT_TENANT


class Commands:
    """Each repeats the options that say which plugin, store and jobs were meant."""

    def __init__(self, context: Context, selection: Selection) -> None:
        where = []
        if not context.is_edge and str(context.tenant.named_root) != ".":
            where += _option("--plugin", context.tenant.named_root)
        if not context.is_edge and context.tenant.name != DEFAULT_TENANT:
            where += _option("--tenant", context.tenant.name)
        self._where = where
        # A pipe cannot be read again: such commands work once the traces are imported.
        files = context.files if all(map(can_be_read_again, context.files)) else []
        self._jobs = [word for file in files for word in _option("--from", file)]
        columns = context.columns if files else []
        self._jobs += [word for column in columns for word in _option("--column", column)]
        by = ["--by", "trace"] if selection.by == "trace" else []
        filters = (("--agent", selection.agent), ("--since", selection.since))
        self._filters = by + [word for pair in filters if pair[1] for word in _option(*pair)]
        self._keep_options = "".join(f" {shlex.quote(word)}" for word in self._jobs + by + where)

    def keep(self, job_id: str) -> str:
        if job_id.startswith("-"):
            return f"greenroom keep{self._keep_options} -- {shlex.quote(job_id)}"
        return f"greenroom keep {shlex.quote(job_id)}{self._keep_options}"

    def confirm_money(self, capability: str, tool: str, field: str) -> str:
        options = [*_option("--money", f"{tool}:{field}"), *self._jobs, *self._where]
        words = (
            [*options, "--", capability] if capability.startswith("-") else [capability, *options]
        )
        return shlex.join(["greenroom", "map", "set", *words])

    def confirm_class(self, function: str, *options: str) -> str:
        return self.about(function, ("catalog", "confirm"), options, on_jobs=True)

    def about(
        self, name: str, command: Sequence[str], options: Sequence[str], *, on_jobs: bool = False
    ) -> str:
        """A command whose argument may look like an option."""
        if name.startswith("-"):
            return f"{self.here(*command, *options, on_jobs=on_jobs)} -- {shlex.quote(name)}"
        return self.here(*command, name, *options, on_jobs=on_jobs)

    def here(self, *words: str, on_jobs: bool = False) -> str:
        """Any other command, for the same plugin and, if asked, the same files."""
        line = ["greenroom", *words, *(self._jobs if on_jobs else ()), *self._where]
        return " ".join(map(_quoted, line))

    def on_selection(self, *words: str) -> str:
        """A command that takes the same filters too."""
        return self.here(*words, *self._filters, on_jobs=True)


def _quoted(word: str) -> str:
    """Double quotes, where they are as safe, spare a condition's own quotes their escapes."""
    is_plainer = "'" in word and word.isprintable() and set(word).isdisjoint('"$`\\!')
    return f'"{word}"' if is_plainer else shlex.quote(word)


def _option(name: str, value: object) -> list[str]:
    return [name, str(value)]
