import pytest

from greenroom.spec.flow import references
from greenroom.spec.flow.scopes import scoped_templates
from tests.flows import DOCUMENTED, flow_of, read

# A step on line 2, then how each of its problems starts.
MISTAKES = [
    ("{tool: a.b}", "2: 'id' is missing; add `id:`"),
    ("{id: a}", "2: the step does not say what it does"),
    (
        "a.b",
        "2: a step is keys with values; write `- id: NAME`, and below it a key such as `tool:"
        " NAME`",
    ),
    ("{id: a, tol: a.b}", "2: unknown kind of step 'tol'; did you mean 'tool'?"),
    ("{id: a, call: a.b}", "2: unknown kind of step 'call'; did you mean 'tool'?"),
    (
        "{id: a, foreach: [1], steps: [{id: b, value: 1}]}",
        "2: unknown kind of step 'foreach'; did you mean 'for_each'?",
    ),
    (
        "{name: a, tool: a.b, args: {}}",
        "2: unknown key 'name'; did you mean 'id'?",
        "2: unknown key 'args'; did you mean 'with'?",
    ),
    (
        "{id: a, tool: a.b, agent: c}",
        "2: 'tool' and 'agent' are two steps; start each with its own `- id:`",
    ),
    (
        "{id: a, if: 'true', steps: [{id: b, value: 1}], else: []}",
        "2: `else` goes with `then`; write `then:` here",
    ),
    ("{id: get-order, value: 1}", "2: an expression could not name 'get-order'; write get_order"),
    ("{id: in, value: 1}", "2: 'in' is a word of CEL; choose another name"),
    (
        "{id: a, tool: '${input.tool}'}",
        "2: a name cannot be computed; write the name itself, and choose among steps with `switch`",
    ),
    (
        "{id: a, tool: a.b, with: [1]}",
        "2: a tool's arguments are keys with values; write `name: value` on a line for each, "
        "or one ${expression} that gives a map",
    ),
    (
        "{id: a, tool: a.b, timeout: 30}",
        "2: '30' is no length of time; write a length up to 30d with its unit, such as 0.5s, "
        "30s or 5m",
    ),
    ("{id: a, tool: a.b, retry: 0}", "2: 'retry' must be at least 1"),
    ("{id: a, tool: a.b, retry: true}", "2: 'retry' must be keys with values, but is true"),
    (
        "{id: a, tool: a.b, retry: {attempts: 101, multiplier: 0.5, delay: 1s}}",
        "2: 'attempts' must be at most 100",
        "2: 'multiplier' must be at least 1",
        "2: unknown key 'delay'; did you mean 'backoff'?",
    ),
    ("{id: a, agent: b, with: hi, timeout: 5s}", "2: unknown key 'timeout'"),
    (
        "{id: a, command: git log}",
        "2: a command is a list: no shell reads it; write the program and each argument as an"
        " item, as in [git, log, -n, 1]",
    ),
    ("{id: a, command: []}", "2: 'command' cannot be empty"),
    (
        "{id: a, command: ['${input.program}']}",
        "2: the program is not named; write its name as the first item, so that the policy "
        "can judge it",
    ),
    (
        "{id: a, command: [env], env: [TOKEN=abc]}",
        "2: this is no variable's name; list only names, as in [GITHUB_TOKEN]; the values "
        "come from the environment",
    ),
    (
        "{id: a, command: [env], env: {TOKEN: abc}}",
        "2: 'env' must be a list, but is keys with values; start each item with '- ', or "
        "write [first, second]",
    ),
    (
        "{id: a, approval: Ok?, deadline: 5s}",
        "2: the deadline is '5s'; write a length from 1m to 720h, such as 2h",
    ),
    (
        "{id: a, approval: Ok?, deciders: bob}",
        "2: 'bob' names no decider; write owner, admins, role:viewer|operator|admin, "
        "team:NAME or user:NAME",
    ),
    (
        "{id: a, approval: Ok?, details: {amount: 1}, confirm: amont}",
        "2: `details` has no 'amont'; did you mean 'amount'?",
    ),
    (
        "{id: a, approval: {prompt: Ok?}}",
        "2: 'approval' must be text, but is keys with values; give one value, in quotes if it"
        " holds ': ' or starts with a bracket",
    ),
    (
        "{id: a, question: Who?, schema: {type: text}}",
        "2: this is no JSON Schema: type: 'text' is not valid under any of the given schemas",
    ),
    (
        "{id: a, value: 1, if: null}",
        "2: 'if' is empty; give a condition, in quotes if it starts with '!' or '#'",
    ),
    (
        "{id: a, value: 1, if: '${input.n} > 1'}",
        "2: a condition is one expression; put all of it inside the braces, as in "
        "${input.amount > 100}",
    ),
    (
        "{id: a, value: 1, if: '${{ input.ok }}'}",
        "2: column 3: an expression has one pair of braces; write ${input.ok}",
    ),
    ("{id: a, value: 1, if: input.n = 1}", "2: column 9: '=' is not an operator; write =="),
    (
        "{id: a, value: 1, if: size(input)}",
        "2: column 1: a condition needs true or false, not int; compare it with something",
    ),
    (
        "{id: a, value: 1, on_error: null}",
        "2: `on_error` does not say what to do; write `continue`, or a list of steps",
    ),
    (
        "{id: a, value: 1, error_kinds: denied}",
        "2: `error_kinds` says which errors `on_error` handles; add `on_error:`",
    ),
    (
        "{id: a, value: 1, error_kinds: deny, on_error: continue}",
        "2: 'error_kinds' cannot be 'deny'",
    ),
    ("{id: a, then: [{id: b, value: 1}]}", "2: 'if' is missing; add `if:`"),
    (
        "{id: a, switch: [{condition: 'true', steps: [{id: b, value: 1}]}]}",
        "2: unknown key 'condition'; did you mean 'if'?",
        "2: unknown key 'steps'; did you mean 'then'?",
    ),
    (
        "{id: a, switch: [{else: [{id: b, value: 1}]}]}",
        "2: a case is `if` and `then`; put `else:` beside `switch:`, with no '- ' before it",
    ),
    (
        "{id: a, for_each: input.items, steps: [{id: b, value: 1}]}",
        "2: `for_each` takes a list, or one ${expression}; write ${input.items}",
    ),
    (
        "{id: a, for_each: [1], as: input, steps: [{id: b, value: 1}]}",
        "2: 'input' has a meaning already; choose another name",
    ),
    (
        "{id: a, for_each: [1], as: index, steps: [{id: b, value: 1}]}",
        "2: the item and its index are both named 'index'; rename one with `as` or `index`",
    ),
    (
        "{id: a, loop: {}, until: 'true', steps: [{id: b, value: 1}]}",
        "2: 'max_rounds' is missing; add `max_rounds:`",
    ),
    (
        "{id: a, loop: {}, max_rounds: 2, steps: [{id: b, value: 1}]}",
        "2: nothing ends this loop; add `until` or `while`; or `at_max: continue`, to run "
        "every round",
    ),
    (
        "{id: a, loop: {my-n: 1}, max_rounds: 2, steps: [{id: b, value: 1}]}",
        "2: an expression could not name 'my-n'; write my_n",
    ),
    (
        "{id: a, loop: {cursor: 1}, next: {curser: 2}, max_rounds: 2, steps: [{id: b, value: 1}]}",
        "2: the loop does not carry 'curser'; did you mean 'cursor'?",
    ),
    (
        "{id: a, parallel: [{id: b, return: 1}]}",
        "2: `return` cannot end the flow while other parts of 'a' run; give a `value` here, "
        "and return after 'a'",
    ),
    (
        "{id: a, for_each: [1], concurrency: 2, steps: [{id: b, return: 1}]}",
        "2: `return` cannot end the flow while other parts of 'a' run; give a `value` here, "
        "and return after 'a'",
    ),
    (
        "{id: a, parallel: [{id: b, steps: [{id: c, tool: a.b, wiht: {}}]}]}",
        "2: unknown key 'wiht'; did you mean 'with'?",
    ),
    ("{id: a, value: '${steps.a}'}", "2: column 3: the step 'a' has no value until it ends"),
    ("{id: a, value: '${steps}'}", "2: column 3: `steps` is no value; write steps.ID"),
    (
        "{id: a, value: '${inptu.n}'}",
        "2: column 3: unknown variable 'inptu'; did you mean 'input'?",
    ),
    (
        "{id: a, value: '${error.kind}'}",
        "2: column 3: unknown variable 'error'; only the steps under `on_error` have it",
    ),
    (
        "{id: a, value: 1, on_error: [{id: b, value: '${error.mesage}'}]}",
        "2: column 9: error has no field 'mesage'; did you mean 'message'?",
    ),
    (
        "{id: a, parallel: [{id: b, value: 1}, {id: c, value: '${steps.b}'}]}",
        "2: column 3: 'b' is in another branch of 'a'; read it after that step",
    ),
    (
        "{id: a, if: 'true', then: [{id: b, value: 1}], else: [{id: c, value: '${steps.b}'}]}",
        "2: column 3: 'b' is in another branch of 'a'; read it after that step",
    ),
    (
        "{id: a, loop: {}, while: steps.b, max_rounds: 2, steps: [{id: b, value: 1}]}",
        "2: column 1: the step 'b' cannot have run yet; move that step up; in a loop, carry "
        "its value with `next`",
    ),
    (
        "{id: a, for_each: '${item}', steps: [{id: b, value: 1}]}",
        "2: column 3: unknown variable 'item'; the variables are input, steps",
    ),
    (
        "{id: a, tool: a.b, with: {n: ${input.n}}}",
        "2: an unquoted ${...} cannot stand inside { } or [ ]; put it in quotes, as in "
        '"${input.id}", or write one item on each line',
    ),
    (
        "{id: a, command: [echo, ${input.n}]}",
        "2: an unquoted ${...} cannot stand inside { } or [ ]; put it in quotes, as in "
        '"${input.id}", or write one item on each line',
    ),
    (
        "id: a\n    value: 1\n    if: !input.ok",
        "4: the tag '!input.ok' cannot be used here; remove it, or put text that starts with "
        "'!' in quotes",
    ),
    (
        "id: a\n    value: 1\n    if: ! input.ok",
        "4: the tag '!' cannot be used here; remove it, or put text that starts with '!' in quotes",
    ),
    (
        "id: a\n    value: 1\n    if: !input.ok && input.n > 1",
        "4: unquoted text cannot start with '!', which YAML reads as a tag; put the text in quotes",
    ),
    (
        "id: a\n    value: 1\n    if: !(input.a || input.b)",
        "4: unquoted text cannot start with '!', which YAML reads as a tag; put the text in quotes",
    ),
    (
        "id: a\n    value: ${input.ok ? 1 : 2}",
        "3: unquoted text cannot hold ': '; put the text in quotes",
    ),
    (
        "id: a\n    value:\n      - ${input.ok ? 1 : 2}",
        "4: a key cannot hold an expression; put text that holds ': ' in quotes, or build the"
        " map in one expression",
    ),
    (
        "id: a\n    fail: Order ${'a #' + input.n}",
        "3: column 7: this ${ is never closed; close its quotes and braces, put text that "
        "holds ' #' in quotes, or write \\${ for text",
    ),
]


@pytest.mark.parametrize("row", MISTAKES, ids=lambda row: row[0])
def test_a_mistake_has_its_line_and_fix(row):
    step, *starts = row
    flow, problems = read(f"steps:\n  - {step}")
    assert flow is None
    pairs = zip(problems, starts, strict=True)
    assert [problem.removeprefix("f:")[: len(start)] for problem, start in pairs] == starts


def test_all_that_is_wrong_between_steps_is_reported_at_once():
    text = """\
steps:
  - id: order
    tool: shop.get_order
    with:
      ids:
        - ${steps.refund.id}
  - id: each
    for_each: ${order.items}
    steps:
      - id: order
        value: ${steps.odrer} ${has(steps.order)}
      - {id: line, value: 1}
  - id: refund
    value: ${steps['line']} ${[1].map(steps, steps)}
"""
    assert read(text)[1] == [
        "f:10: the id 'order' is already used on line 2; rename one of them",
        "f:6: column 3: the step 'refund' cannot have run yet; "
        "move that step up; in a loop, carry its value with `next`",
        "f:8: column 3: unknown variable 'order'; write steps.order",
        "f:11: column 3: there is no step 'odrer'; did you mean 'order'?",
        "f:11: column 18: this is always true; "
        "a step that did not run is null: write steps.order != null",
        "f:14: column 3: 'line' runs once for each item of 'each'; "
        "read steps.each, the list of each item's result",
    ]


def test_references_reach_into_cases_and_handlers():
    text = """
steps:
  - id: a
    switch: [{if: true, then: [{id: b, tool: x.y}]}]
    else: [{id: c, agent: bot, with: hi}]
    on_error: [{id: d, flow: undo}, {id: e, command: [date]}]
"""
    assert references(flow_of(text)) == [
        ("function", "x.y", ("steps", 0, "switch", 0, "then", 0, "tool")),
        ("agent", "bot", ("steps", 0, "else", 0, "agent")),
        ("flow", "undo", ("steps", 0, "on_error", 0, "flow")),
    ]


@pytest.mark.parametrize("file", DOCUMENTED)
def test_a_walk_meets_every_expression(file):
    text = DOCUMENTED[file]
    written = text.count("${") + text.count(" if: ") + text.count(" until: ")
    assert sum(len(found.expressions) for _, found, _ in scoped_templates(flow_of(text))) == written


def test_steps_nested_as_deep_as_a_file_may_go_are_read():
    text = "{id: last, value: 1}"
    for depth in range(98):
        text = f"{{id: s{depth}, steps: [{text}]}}"
    assert read(f"steps: [{text}]")[1] == []
