"""The operation that finds a version's mistakes, also in text that is yet to be written."""

import ast
import json
import warnings
from collections.abc import Iterator
from dataclasses import replace

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import operation, without_quotes
from greenroom.app.plugins.suggested import rules_of
from greenroom.app.plugins.versions import Opened, opened
from greenroom.app.workspace.reach import FileName, require_editable
from greenroom.app.workspace.reading import VersionQuery
from greenroom.authoring.build import Builder
from greenroom.core.access import ADMINISTER, VIEW
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.core.errors import GreenroomError
from greenroom.policy.reading import read_policy
from greenroom.spec.catalog import Catalog
from greenroom.spec.program import Program
from greenroom.store.files.plugin_folder import CASES, PluginFolder
from greenroom.store.files.problems import noting
from greenroom.store.files.unsaved_folder import UnsavedFolder
from greenroom.store.programs import Programs


class CheckQuery(VersionQuery):
    file: FileName | None = None  # its syntax is checked too, even if nothing reads it yet
    text: str | None = None  # in place of that file's in the draft; needs admin


class Problems(Struct):
    problems: list[Diagnostic]


@operation("workspace.check", VIEW)
def check_files(context: Context, query: CheckQuery) -> Problems:
    """All that is wrong in the files. Python is parsed, and never imported."""
    version, file = opened(context, query.revision), query.file
    folder = loaded = version.folder
    programs = version.programs
    if file is not None and query.text is not None:
        _require_draft(context, version, file)
        folder = UnsavedFolder(folder, context.limits, file, query.text)
        programs = Programs(context.root, context.limits, folder)
        is_read_with_cases = not (file.startswith(("agents/", "flows/")) or file.endswith(".py"))
        loaded = folder if is_read_with_cases else loaded  # the draft remembers its cases
    elif file not in version.snapshot:
        file = None
    problems: list[Diagnostic] = []
    code = {file or ""}
    with noting(problems):
        program = programs.draft()
        code |= {name for name in program.files if name.endswith(".py")}
        listed = version.folder.with_listings(program.plugin)
        problems += _unlisted_names(replace(program, plugin=listed), version.folder)
        problems = _with_builds(problems, replace(program, plugin=listed))
    with noting(problems):
        rules_of(context, loaded.load())
    with noting(problems):
        if policy := folder.find("evals/policy"):
            read_policy(folder.read_text(policy) or "", policy, context.limits, context.now())
    for name in sorted(code):
        with noting(problems):
            problems += _syntax(folder, name)
    if not context.person.content:
        problems = list(map(without_quotes, problems))
    return Problems(list(dict.fromkeys(problems)))


def _require_draft(context: Context, version: Opened, file: str) -> None:
    context.require(ADMINISTER, "checking unsaved text")
    if not version.is_draft:
        raise GreenroomError.of("read-only", "a revision's files never change", "edit the draft")
    require_editable(context, version, file)


def _unlisted_names(program: Program, folder: PluginFolder) -> Iterator[Diagnostic]:
    """Only warnings: the source may have gained the function since it was last started."""
    catalog, unlisted = Catalog(program.plugin), folder.unlisted(program.plugin)
    for found in program.unknown_functions(program.lines, catalog, unlisted):
        message = f"{found.message}, as the sources were last listed"
        yield warning(found.code, message, found.place, found.fix)


def _with_builds(problems: list[Diagnostic], program: Program) -> list[Diagnostic]:
    """Where a build finds that a function is unknown, that is more than a warning."""
    reports = list(map(Builder(program).build, program.flows)) if program.flows else []
    found = [one for report in reports for one in (*report.failures, *report.warnings)]
    places = {one.place for one in found}
    return [*(one for one in problems if one.place not in places), *found]


def _syntax(folder: PluginFolder, file: str) -> Iterator[Diagnostic]:
    """Of the files that loading the plugin does not parse."""
    try:
        if file.endswith(".py"):
            with warnings.catch_warnings(action="ignore"):
                ast.parse(folder.read_text(file) or "")
        elif file.endswith(".json") and file.startswith("evals/") and not file.startswith(CASES):
            json.loads(folder.read_text(file) or "")
    except (SyntaxError, json.JSONDecodeError) as error:
        yield Diagnostic("syntax", error.msg, Place(file, error.lineno))
    except (ValueError, RecursionError, MemoryError):
        yield Diagnostic("syntax", "it cannot be parsed", Place(file))
