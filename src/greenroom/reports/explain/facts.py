"""The facts of an explanation. Its JSON is this, and its drawing and page are made from this."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.decision import Action
from greenroom.core.function import ClassFrom, FunctionClass, SourceKind

FORMAT = 1


class Terms(Struct, frozen=True, omit_defaults=True):
    """How a person is asked. What is absent is left to the policy."""

    deadline: str | None = None
    escalation: tuple[str, ...] = ()
    confirm: str | None = None
    deciders: tuple[str, ...] = ()
    not_starter: bool = False


class HookFact(Struct):
    when: str  # before or after
    python: str
    match: str


class HarnessFact(Struct):
    """A program that is the agent. The tools that it has of its own pass no gate."""

    runs: str
    own_tools_safe: bool  # its author says that they may run during a replay


class AgentFact(Struct, kw_only=True):
    name: str
    file: str
    description: str | None
    owner: str | None
    model: str | None  # None for a harness
    harness: HarnessFact | None
    tools: list[str]  # as the file has them
    functions: list[str]  # that those stand for, as far as they are known
    unlisted: list[str]  # sources that may give it more
    agents: list[str]
    asks_questions: bool
    hooks: list[HookFact]
    limits: dict[str, int | float]


class Block(Struct):
    """Steps inside another: a branch, a body or a handler."""

    role: Literal["then", "case", "else", "body", "on_error"]
    condition: str | None
    steps: list["StepFact"]


class StepFact(Struct, kw_only=True):
    id: str
    kind: str
    line: int | None
    description: str | None
    condition: str | None  # it runs only if this holds
    target: str | None  # the function, agent or flow
    detail: str | None  # the question, the list, the length of the wait or the loop's end
    attempts: int
    terms: Terms | None
    blocks: list[Block]


class FlowFact(Struct, kw_only=True):
    name: str
    file: str
    description: str | None
    owner: str | None
    functions: list[str]
    agents: list[str]
    flows: list[str]
    steps: list[StepFact]


class SourceFact(Struct):
    name: str
    kind: Literal["python", "mcp", "openapi", "listing"]
    location: str
    listed: bool  # false when it was never started, so that its functions are not all known
    functions: int


class Ruling(Struct, frozen=True):
    """What the policy does with a function's calls."""

    callers: tuple[str, ...]  # empty: the same for all
    decision: Action  # when no rule of `depends` applies
    rule: str | None  # None for the default of the class
    depends: tuple[str, ...]  # rules that apply to some calls only
    shadows: tuple[str, ...]
    possible: tuple[Action, ...]


class FunctionFact(Struct, kw_only=True):
    name: str
    source: str | None
    kind: SourceKind | None
    summary: str | None
    function_class: FunctionClass
    class_from: ClassFrom
    guessed: bool
    outbound: bool
    untrusted: bool
    level: str | None
    callers: list[str]
    rulings: list[Ruling] | None  # None when the policy is left out

    @property
    def changes(self) -> bool:
        return self.function_class.gravity > 0


ApprovalOrigin: TypeAlias = Literal["step", "question", "rule", "class", "function", "settings"]


class ApprovalFact(Struct, kw_only=True):
    """Where a person is asked; for `function` and `settings`, only on which terms."""

    origin: ApprovalOrigin
    name: str  # of the flow or agent, the rule, the class or the function
    step: str | None = None
    prompt: str | None = None
    always: bool | None = None  # each time that it is reached; None where it only sets terms
    when: str | None = None
    functions: list[str] = []
    terms: Terms = Terms()


ExitKind: TypeAlias = Literal["model", "harness", "host", "process", "command", "function", "code"]


class Exit(Struct, kw_only=True):
    """A way in which data can leave the system."""

    kind: ExitKind
    to: str
    through: list[str]  # agents, sources, flows or files
    credentials: list[str] = []  # the names of environment variables


class RuleFact(Struct):
    id: str
    action: Action
    match: str
    when: str | None
    qualifiers: list[str]
    mode: str
    reason: str | None
    built_in: bool


class PolicyFact(Struct):
    version: int
    defaults: dict[str, Action]
    approval_deadline: str
    harness_hosts: dict[str, tuple[str, ...]]  # that harness sessions may reach, by level
    rules: list[RuleFact]  # those that some function's ruling names


class LeftOut(Struct):
    section: str
    needs: str


class Subject(Struct):
    """What was explained."""

    plugin: str
    label: str  # such as "the draft"
    revision: str
    flow: str | None
    at: str


class Facts(Struct, kw_only=True):
    format: int = FORMAT
    subject: Subject
    description: str | None
    agents: list[AgentFact]
    flows: list[FlowFact]
    sources: list[SourceFact]
    functions: list[FunctionFact]
    approvals: list[ApprovalFact]
    leaves: list[Exit]
    policy: PolicyFact | None
    left_out: list[LeftOut]


def every_step(steps: list[StepFact]) -> Iterator[StepFact]:
    for step in steps:
        yield step
        for block in step.blocks:
            yield from every_step(block.steps)
