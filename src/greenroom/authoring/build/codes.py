"""Every code with which a build can fail."""

from greenroom.authoring.build.report import BUILD_ERROR

FAILURE_CODES: dict[str, str] = {
    BUILD_ERROR: "The plugin's files do not load, so no check could run",
    "operation:unknown": "No source has the function that a step or an agent names",
    "request:missing-field": "A call or a child job lacks a required field",
    "request:unknown-field": "It is given a field that it does not take",
    "request:wrong-type": "A field is given a value of another type",
    "request:wrong-value": "A field is given a value outside its choices or bounds",
    "expression:unknown-field": "An expression reads a field that its value does not have",
    "expression:wrong-type": "An expression cannot work on the types that it is given",
    "output:mismatch": "The flow's answer does not fit its `output` schema",
    "credential:unbound": "An operation needs a credential that tools.yaml does not bind",
    "credential:undeclared": "tools.yaml binds a credential that the document does not have",
    "secret:literal": "A secret is written in a file",
    "loop:stuck": "Nothing that a loop changes can end it",
    "limit:rounds": "A loop may run more rounds than `limits.max_rounds`",
    "limit:step": "A step is of a kind in `limits.deny_steps`",
    "limit:host": "A call goes to a host that is not in `limits.hosts`",
    "limit:approval": "A changing call can run with no approval granted before it",
}
