"""Every pytest run loads this, so it imports nothing of Greenroom until it finds a case file."""

from pathlib import Path

import pytest

_SUFFIXES = (".yaml", ".yml", ".json")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("greenroom", "Greenroom's cases")
    for name, about in (
        ("record", "Run model and tools live, and write the recordings."),
        ("live", "Run the model live, with recorded tool results."),
        ("allow-stale", "Pass a stale case whose checks hold."),
    ):
        group.addoption(f"--greenroom-{name}", action="store_true", help=about)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("greenroom_record") and config.getoption("greenroom_live"):
        raise pytest.UsageError("--greenroom-record runs live already; leave out --greenroom-live")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in _SUFFIXES:
        return None
    folders = (one for one in file_path.parents if one.parts[-2:] == ("evals", "cases"))
    root = next((folder.parent.parent for folder in folders), None)
    if root is None or not _is_asked_for(root, parent.config) or not _has_runnables(root):
        return None
    from greenroom.pytest_plugin.cases import CaseFile

    return CaseFile.from_parent(parent, path=file_path, root=root)


def _is_asked_for(root: Path, config: pytest.Config) -> bool:
    """A plugin that merely lies somewhere below, as a sample or a fixture does, is left alone."""
    named = (config.invocation_params.dir / word.partition("::")[0] for word in config.args)
    return any(path.resolve().is_relative_to(root.resolve()) for path in named)


def _has_runnables(root: Path) -> bool:
    """Other tools keep an evals/cases/ too."""
    files = (file for folder in ("agents", "flows") for file in (root / folder).glob("*"))
    return any(file.suffix.lower() in _SUFFIXES for file in files)
