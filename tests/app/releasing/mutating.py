"""Edits a sealed report as someone would who then writes its digest anew."""

import hashlib
import json
import random
from pathlib import Path

from greenroom.reports.sealed.consistency import examine


def reseal(file):
    """As `sha256sum FILES > FILE.sha256` would."""
    sidecar = Path(f"{file}.sha256")
    files = [file.with_name(line.split()[1]) for line in sidecar.read_text().splitlines()]
    digests = (f"{hashlib.sha256(one.read_bytes()).hexdigest()}  {one.name}\n" for one in files)
    sidecar.write_text("".join(digests))


def edit(file, change):
    report = json.loads(file.read_text())
    change(report)
    file.write_text(json.dumps(report, indent=2))
    reseal(file)


def leaves(value, at=""):
    """Each leaf's field, what holds it, and its key there."""
    for key, one in value.items() if isinstance(value, dict) else enumerate(value):
        field = f"{at}[{key}]" if isinstance(key, int) else f"{at}.{key}".lstrip(".")
        if isinstance(one, dict | list) and one:
            yield from leaves(one, field)
        else:
            yield field, value, key


def assert_derived_leaves_are_held(file, is_derived):
    """Changes each derived leaf in turn: to another value that its field has, where there is one,
    so that the types alone do not refuse it."""
    report, chance = json.loads(Path(file).read_text()), random.Random(7)
    assert examine(json.dumps(report).encode()).flaws == []
    derived = [leaf for leaf in leaves(report) if is_derived(leaf[0])]
    seen = {}
    for _, holder, key in derived:
        if isinstance(holder[key], str):
            seen.setdefault(key, set()).add(holder[key])
    for field, holder, key in derived:
        was = holder[key]
        holder[key] = _other(was, seen.get(key, set()), chance)
        named = [flaw.field for flaw in examine(json.dumps(report).encode()).flaws]
        assert any(one and one.startswith(field) for one in named), (field, holder[key], named)
        holder[key] = was
    assert derived
    return len(derived)


def _other(value, alike, chance):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + chance.choice((-1, 1))
    if isinstance(value, float):
        return value + chance.choice((-1e-6, 1e-6))
    if isinstance(value, str):
        return chance.choice(sorted(alike - {value}) or [f"{value}x"])
    return {"x": 1} if value == {} else ["x"] if value == [] else 1
