"""The name of a kept job's file, which starts each of its cases' ids."""

import hashlib
import re

# Digits alone are more often a counter or a time, unless they are as long as a span or trace id.
_HEX_ID = re.compile(
    r"(?=[0-9]*+[a-f])[0-9a-f]{8,}|[0-9]{16}|[0-9]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)


def name_for(function: str, job_id: str) -> str:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", function).lower())
    return f"{'-'.join(words)[:48].rstrip('-') or 'job'}-{_short_id(job_id)}"


def _short_id(job_id: str) -> str:
    """Other long ids are hashed: they may share a prefix, or hold what no file's name should."""
    if len(job_id) > 12 and _HEX_ID.fullmatch(job_id.lower()):
        return f"{job_id[:8]}-{job_id[-4:]}".lower()  # ids that count or hold a time start alike
    if re.fullmatch(r"[a-z0-9]{1,12}", job_id):
        return job_id
    return hashlib.sha256(job_id.encode(errors="backslashreplace")).hexdigest()[:8]
