"""What a release is checked with, besides the revision and the store."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from greenroom.app.operation import Name
from greenroom.app.policy.drafts import Draft
from greenroom.app.sealing.reading import files_of_report
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.reports.release.thresholds import Thresholds
from greenroom.spec.install_gate import share_of
from greenroom.spec.plugin import Plugin
from greenroom.spec.release import ReleaseSettings
from greenroom.store.files.plugin_folder import PluginFolder

Word = Annotated[str, Meta(max_length=4096)]


class SentReport(Struct, forbid_unknown_fields=True):
    name: Name
    files: dict[str, bytes]  # the report and its sidecar, by name


class Inputs(Struct, kw_only=True, forbid_unknown_fields=True):
    policy: Draft | None = None  # to lint and backtest
    present_policy: Draft | None = None  # where no store has it
    profile: Draft | None = None  # for coverage, in place of jobs
    scorecard: SentReport | None = None
    compare: bool = False  # call the live model


class Origin(Struct, kw_only=True, forbid_unknown_fields=True):
    """For the report's provenance, as the caller states it."""

    words: Annotated[list[Word], Meta(max_length=1000)]  # of the command, after `greenroom`
    commit: Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")] | None = None
    uncommitted_changes: bool | None = None


def settings_of(plugin: Plugin) -> ReleaseSettings:
    return plugin.about.release.over(plugin.about.gate)


def thresholds_of(settings: ReleaseSettings, inputs: Inputs) -> Thresholds:
    return Thresholds(
        quality_coverage=share_of(settings.quality_coverage),
        verified_coverage=share_of(settings.verified_coverage),
        path_coverage=share_of(settings.path_coverage),
        allow_stale=settings.allow_stale,
        comparison=inputs.compare or settings.compare is not None,
        max_lint_warnings=settings.max_lint_warnings,
        max_changed=share_of(settings.backtest.max_changed),
        max_loosened=settings.backtest.max_loosened,
        max_left_out=share_of(settings.backtest.max_left_out),
        scorecard=bool(inputs.scorecard or settings.scorecard),
    )


def with_named_files(inputs: Inputs, version: PluginFolder, root: Path, limits: Limits) -> Inputs:
    """Adds what the version's plugin.yaml names, from the folder. What cannot be read stays out,
    and its check says so."""
    try:
        settings = version.load().about.release
    except GreenroomError:
        return inputs
    if settings.policy and not inputs.policy:
        with suppress(GreenroomError):
            if (text := PluginFolder(root, limits).read_text(settings.policy)) is not None:
                inputs = replace(inputs, policy=Draft(text=text, file=settings.policy))
    if settings.scorecard and not inputs.scorecard:
        with suppress(GreenroomError):
            found = files_of_report(root / settings.scorecard, limits)
            inputs = replace(inputs, scorecard=SentReport(*found))
    return inputs


def unread(file: str, key: str) -> GreenroomError:
    fix = f"release.{key} in plugin.yaml takes its path from the plugin's folder"
    return GreenroomError.of("no-file", f"{file} cannot be read", fix)
