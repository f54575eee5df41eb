"""What the process that `forking` forks from does once, for all of its children."""

import gc
from importlib import import_module

from greenroom.cli.main import load_command
from greenroom.core.redaction import Redactor
from greenroom.coverage.phrases import find_injection, find_refusal
from greenroom.server.studio.rendering import compile_templates

for module in (
    "greenroom.app.runs.runner",
    "sqlalchemy.dialects.sqlite",
    "pytest",  # a child loads the test run's main module
):
    import_module(module)
for command in ("serve", "run", "approval"):
    load_command(command)
compile_templates()
Redactor().redact("password: a")  # these compile their patterns at first use
find_injection("")
find_refusal("")
gc.freeze()
