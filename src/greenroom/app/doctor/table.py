"""Every check, in the order that they are reported."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from greenroom.app.doctor.checks import (
    admins,
    audit_chain,
    changes,
    classes,
    credentials,
    deliveries,
    disk,
    ends,
    files,
    integrity,
    jobs,
    lint,
    permissions,
    pools,
    recordings,
    revision,
    schema,
    spans,
    temporal,
    trust,
)
from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.access import ADMINISTER, OPERATE, VIEW, VIEW_GOVERNANCE, Access


class Check(NamedTuple):
    name: str
    title: str
    access: Access
    run: Callable[[Examination], Iterable[Finding]]


CHECKS = (
    Check("files", "The plugin's files", VIEW, files.check),
    Check("classes", "Functions' classes", VIEW, classes.check),
    Check("recordings", "Recordings", VIEW, recordings.check),
    Check("credentials", "Credentials", OPERATE, credentials.check),
    Check("revision", "The installed revision", VIEW, revision.check),
    Check("lint", "Policy lint", VIEW_GOVERNANCE, lint.check),
    Check("ends", "Rules that end", VIEW_GOVERNANCE, ends.check),
    Check("changes", "Pending changes", VIEW_GOVERNANCE, changes.check),
    Check("admins", "Admins for four eyes", ADMINISTER, admins.check),
    Check("trust", "Who is bound", VIEW, trust.check),
    Check("schema", "The store's schema", ADMINISTER, schema.check),
    Check("integrity", "The store's integrity", ADMINISTER, integrity.check),
    Check("audit", "The audit chain", VIEW_GOVERNANCE, audit_chain.check),
    Check("spans", "Spans set aside", VIEW, spans.check),
    Check("jobs", "Stuck jobs", OPERATE, jobs.check),
    Check("temporal", "Temporal", OPERATE, temporal.check),
    Check("pools", "Pools of nodes", VIEW, pools.check),
    Check("deliveries", "Notifications", ADMINISTER, deliveries.check),
    Check("disk", "Free disk space", ADMINISTER, disk.check),
    Check("permissions", "File permissions", ADMINISTER, permissions.check),
)
