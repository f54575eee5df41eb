"""The table of checks. Each is one file, under the same name."""

from greenroom.authoring.build.checks import (
    approvals,
    credentials,
    expressions,
    hosts,
    loops,
    operations,
    output,
    requests,
    rounds,
    secrets,
    steps,
)
from greenroom.authoring.build.subject import Check

__all__ = ["CHECKS", "Check"]

CHECKS: dict[str, Check] = {
    "operations": Check("Operations exist", operations.check),
    "requests": Check("Requests fit their schemas", requests.check),
    "expressions": Check("Expressions fit what they read", expressions.check),
    "output": Check("The answer fits its schema", output.check),
    "credentials": Check("Credentials are bound", credentials.check),
    "secrets": Check("No secret is written out", secrets.check),
    "loops": Check("Loops can end", loops.check),
    "rounds": Check("Loops are within the bound", rounds.check, "max_rounds"),
    "steps": Check("No step is of a refused kind", steps.check, "deny_steps"),
    "hosts": Check("Calls go to allowed hosts", hosts.check, "hosts"),
    "approvals": Check("Writes follow an approval", approvals.check, "writes_need_approval"),
}
