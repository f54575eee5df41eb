"""A verification in words, for the terminal and the studio."""

from greenroom.reports.sealed.verifying import OF_ANOTHER_BUILD, Verification

STEPS = {
    "sidecar": "Sidecar",
    "rows": "Rows",
    "forms": "Other forms",
    "sealed": "Seal",
    "audit_head": "Audit head",
    "revision": "Revision",
    "policy": "Policy",
    "current": "Current",
}
OUTCOMES = {
    "passed": "Holds",
    "failed": "Fails",
    "changed": "Changed",
    "not_measured": "Not checked",
}


def headline(found: Verification) -> str:
    outcomes = {step.name: step.outcome for step in found.checks}
    if outcomes.get("current") == "failed":
        return f"{found.file} verifies, but does not clear what is here now"
    if not found.ok:
        return f"{found.file} does not verify"
    if outcomes.get("sealed") == "passed":
        return f"{found.file} verifies, and is the report that was sealed"
    if any(step.message.endswith(OF_ANOTHER_BUILD) for step in found.checks):
        return f"{found.file} verifies, but its page could not be checked"
    return f"{found.file} verifies: it agrees with its sidecar and its rows"
