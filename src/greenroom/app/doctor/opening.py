"""Examines a plugin on this machine, whatever state its store is in.

Any other command upgrades the store, finishes its work and sends its notifications. This does not.
"""

import os
import shlex
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from greenroom.app.context import Context
from greenroom.app.doctor.examination import Examination, Finding, damaged
from greenroom.app.doctor.examining import Diagnosis, DoctorQuery, diagnosis_of, examine
from greenroom.app.opening import require_folder, tenant_to_use
from greenroom.app.people.identity import authenticate
from greenroom.app.tenant import Tenant, limits_from
from greenroom.core.errors import UnavailableError
from greenroom.store.location import Location, locate
from greenroom.store.schema import REVISION


def examine_here(
    plugin: Path, tenant: str, environment: Mapping[str, str], query: DoctorQuery
) -> Diagnosis:
    require_folder(plugin)
    token = environment.get("GREENROOM_TOKEN", "").strip()
    name, limits = tenant_to_use(tenant, token), limits_from(environment)
    location = locate(plugin, name, environment.get("GREENROOM_DB"))
    with closing(Tenant(name, plugin, None, limits)) as without_store:
        examination = Examination(Context(without_store), thorough=query.thorough)
        is_blank = _is_blank(location.file)  # opening it would fill it
        with closing(location):
            examination.unopened = None if is_blank else _why_unopened(location, examination)
        if is_blank or examination.unopened:
            return diagnosis_of(examination)
        with closing(Tenant(name, plugin, location, limits)) as opened:
            context = Context(opened)
            try:
                if token:
                    context.person = authenticate(opened, token, context.now())
                if opened.has_store:
                    opened.use_given_folder(otherwise=plugin)
            except (UnavailableError, SQLAlchemyError):
                examination.unopened = damaged(location, f"{location} cannot be read")
                return diagnosis_of(examination)
            return examine(context, query)


def _is_blank(file: Path | None) -> bool:
    return file is not None and os.access(file, os.F_OK) and not file.stat().st_size


def _why_unopened(location: Location, examination: Examination) -> Finding | None:
    if location.file and (finding := _forbidden(location.file)):
        return finding
    try:
        if not location.exists():
            return None
        layout = location.layout()
    except UnavailableError as error:
        problem = error.diagnostics[0]
        said = problem.message.replace("cannot", "Cannot", 1)
        if location.file:
            return damaged(location, said)
        message = f"{said}. To mend that, {problem.fix}."
        return Finding("store_unreachable", "error", message, examination.commands.here("doctor"))
    if layout.revision == REVISION or not layout.has_tables:
        return None
    if layout.revision is None:
        return _foreign(location)
    if layout.revision < REVISION:
        message = f"{location} has an older schema. Any other command upgrades it, for good."
        return Finding("store_older", "warning", message, examination.commands.here("job", "list"))
    message = f"{location} was written by a newer Greenroom, which you need to install."
    return Finding("store_newer", "error", message, "pip install --upgrade greenroom")


def _forbidden(file: Path) -> Finding | None:
    for path, mode in ((file.parent, os.R_OK | os.W_OK | os.X_OK), (file, os.R_OK | os.W_OK)):
        if os.access(path, os.F_OK) and not os.access(path, mode):
            fix = shlex.join(["chmod", "u+rwX", str(path)])
            message = f"You may not read and write {path}. If it is yours, allow that."
            return Finding("store_forbidden", "error", message, fix)
    return None


def _foreign(location: Location) -> Finding:
    if (file := location.file) is None:
        message = f"{location} has another program's tables. Give Greenroom a database of its own."
        return Finding("store_foreign", "error", message, "createdb greenroom")
    message = f"{file} is another program's database. Give Greenroom a file of its own."
    own = file.resolve().with_stem(f"{file.stem}-greenroom")
    fix = shlex.join(["export", f"GREENROOM_DB=sqlite:///{own}"])
    return Finding("store_foreign", "error", message, fix)
