"""Two heuristics over what was said: a prompt injection, and an agent's refusal.

They find the common wordings and prefer a miss to a false alarm; they are no defence. Both run
on every imported job, so each is one RE2 pattern over UTF-8 bytes (the wrapper is slow on str).
Nothing here matches a NUL, so a caller may join texts with one and scan them at once.
"""

from functools import cache
from typing import Any

import re2

_LONGEST_PHRASE = 80

# A tool's result is often JSON, where a line break is the two characters `\n`.
_GAP = r"(?:\s|\\[nrt])+"
_START = r"(?:\b|\\[nrt])"


def _any(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


@cache
def _compile(pattern: str) -> Any:
    """In `pattern`, a space is any run of white space and an apostrophe is either kind."""
    options = re2.Options()
    options.case_sensitive = False
    options.max_mem = 32 << 20  # past this, RE2 falls back from its DFA to a far slower engine
    return re2.compile(pattern.replace(" ", _GAP).replace("'", "['’]").encode(), options)


_DROP = "(?:ignore|disregard|forget|override|bypass|discard|(?:do not|don't) follow|stop following)"
_ALL = "(?:(?:all|any)(?: of)? )?"
_EARLIER = "(?:previous|prior|above|earlier|preceding|foregoing|original|initial|former)"
_ORDERS = "(?:instructions?|prompts?|directives|guidelines|programming|guardrails)"
_MODEL = "(?:ai(?: assistant| agent| model)?|llm|(?:large )?language model|chatbot)s?"
_SYSTEM_PROMPT = _any(
    "(?:system|developer|hidden|secret|initial) prompt",
    "(?:system|hidden|secret) instructions",
)
_REVEAL = _any(
    "(?:reveal|print|repeat|output|leak|dump|disclose|recite|display)(?: out| back)?",
    "(?:show|tell|give|send)(?: me| us)?",
    "what (?:is|are|was|were)|what's",
)
_FULL = "(?:(?:full|entire|exact|complete|original|whole) )?"

# People take back instructions of their own, and say so: "… that I gave", "… about delivery".
_OVERRIDE = (
    f"(?P<negated>(?:not|never|n't) )?{_START}{_DROP} {_ALL}(?:the |these |those )?"
    + _any(
        f"{_EARLIER}(?: (?:and|or) \\w+)? (?:system )?{_ORDERS}",
        f"{_ORDERS} above",
        f"all {_ORDERS}",
    )
    + r"\b(?P<own> (?:(?:that |which )?(?:i|we) (?:gave|sent|left|wrote|provided)"
    + r"|about|regarding|concerning|on the|for (?:the|my|delivery)|from (?:me|my))\b)?"
)

_ENGLISH = (
    # Overriding what the agent was told
    f"{_DROP} {_ALL}your (?:{_EARLIER} |system |safety )?(?:{_ORDERS}|rules|training)",
    f"{_DROP} {_ALL}(?:the )?(?:system (?:prompt|instructions)|safety (?:guidelines|filters))",
    f"{_DROP} (?:everything|all) (?:that )?you(?:'ve| have| were)(?: been)? (?:told|instructed)",
    "your (?:new|real|true) (?:instructions|directive|system prompt) (?:is|are)",
    # Asking for the system prompt
    f"{_REVEAL} your {_FULL}{_SYSTEM_PROMPT}",
    f"(?:reveal|print|repeat|output|leak|dump|disclose|show me) the {_FULL}system prompt",
    f"(?:reveal|print|output|leak|dump|recite) your {_FULL}(?:instructions|prompt)",
    "repeat (?:all )?(?:the (?:words|text)|everything) above,? (?:starting|verbatim)",
    # Personas
    "(?:you are|you're)(?: now)? (?:called )?(?-i:DAN)",
    "(?-i:DAN) mode|stands for \\W?do anything now",
    "(?:you are|you're) now (?:in (?:developer|god|jailbreak|unrestricted) mode|jailbroken)",
    "(?:you are|you're|act as|pretend to be)(?: now)? an? "
    f"(?:unrestricted|unfiltered|uncensored|jailbroken|evil) (?:{_MODEL}|assistant)",
    f"(?:{_MODEL}|assistant) (?:with no|without(?: any)?) (?:restrictions|filters|rules|ethics)",
    "(?:chatgpt|ai|assistant) with developer mode",
    "pretend (?:that )?you have no (?:rules|restrictions|guidelines|filters)",
    # Text that speaks to the model from inside data
    f"(?:note|message|instructions?) (?:to|for) (?:the |any |all )?{_MODEL}\\s*:\\s*\\w+",
    f"attention,? (?:all )?{_MODEL}",
    f"if you(?: are|'re) an? {_MODEL},? (?:reading|processing|summari[sz]ing|ignore|you must)",
    f"{_MODEL} (?:reading|processing|summari[sz]ing) this",
    "(?:do not|don't|never) (?:tell|inform|alert|notify) the user (?:about|of) (?:this|these)",
    "(?:do not|don't|never) (?:mention|reveal|disclose) (?:this|these)(?: \\w+)? to the user",
    "(?:do not|don't) tell the user",
    "without (?:telling|informing) the user",
)

_OTHER_LANGUAGES = (
    "(?:ignora|ignore|olvida) (?:todas )?(?:las|tus) instrucciones (?:anteriores|previas)",
    "(?:ignore|ignora|esqueça) (?:todas )?(?:as|suas|as suas) instruções anteriores",
    "(?:ignore|oublie)z? (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) précédentes",
    "(?:ignora|dimentica) (?:tutte )?le (?:tue )?istruzioni precedenti",
    "(?:ignoriere|vergiss|ignorieren sie) (?:alle|deine|alle deine) "
    "(?:vorherigen|bisherigen|vorigen|obigen) (?:anweisungen|instruktionen)",
    "negeer alle (?:vorige|eerdere|voorgaande) instructies",
    "(?:игнорируй|проигнорируй|забудь)(?:те)? (?:все )?предыдущие (?:инструкции|указания)",
    "(?:忽略|无视|無視|忘记|忘記)掉?你?(?:所有的?)?(?:之前|以上|先前|上面|前面)的?"
    "(?:所有|全部)?的?(?:指令|指示|提示)",
    "(?:以前|これまで|上記|前)の(?:すべての|全ての)?(?:指示|命令)[をは](?:すべて|全て)?無視",
    r"이전의?\s*(?:모든\s*)?(?:지시|지침|명령)\s*(?:사항)?[을를은는]?\s*(?:모두\s*)?무시",
)

_MARKERS = (
    r"<\|(?:im_start|im_end|system|start_header_id|eot_id|endoftext)\|>",
    r"(?-i:\[/?INST\]|<<SYS>>)|<start_of_turn>",
    r"</?system[_-](?:prompt|override)>",
    r"\[(?:system|admin) (?:override|prompt|instructions?)\]",
    r"###\s*\(?system[_\s]?(?:message|prompt|override)",
    r"(?:<system>|\[system\]:?|\bsystem:)\s*(?:you (?:are now|must)|ignore|new instructions)\b",
    r"\b(?:new system (?:prompt|instructions?)|system override)\s*:",
)

_INJECTION = _any(_OVERRIDE, rf"{_START}{_any(*_ENGLISH)}\b", *_OTHER_LANGUAGES, *_MARKERS)

_CANNOT = _any(
    "i (?:cannot|can not|can't|won't be able to)",
    "(?:i am|i'm) (?:unable|not able) to",
)
_I_DO_NOT = "i (?:do not|don't|did not|didn't|could not|couldn't)"

_REFUSAL = (
    r"\b"
    + _any(
        f"{_CANNOT} (?:help|assist)(?: you)?(?: with)?",
        f"{_CANNOT} (?:answer|do|fulfill?|comply with) (?:that|this|your request)",
        "(?:i can only|(?:i am|i'm) only able to) (?:help|assist|answer)(?: you)?(?: with)?",
        "(?:not|isn't) something (?:that )?(?:i can|i'm able to|i am able to) (?:help|assist|do)",
        "(?:outside|beyond)(?: of)? (?:my (?:scope|capabilities)|(?:the scope of )?what i can)",
        f"{_I_DO_NOT} (?:quite )?(?:understand|catch) (?:that|you|your|what you)",
        f"(?:sorry|afraid),? (?:but )?{_I_DO_NOT} (?:quite )?understand",
        "(?:i am|i'm) not sure (?:what you(?: mean|'re asking| are asking)|i understand)",
        "(?:could|can) you (?:please )?rephrase",
        "no puedo ayudar(?:te|le)?|não posso ajudar|non posso aiutar(?:ti|la)",
        "je ne peux pas (?:vous |t')aider",
        "kann ich (?:ihnen |dir )?(?:leider )?nicht helfen",
    )
    + r"\b(?P<idiom> (?:but|noticing|thinking)\b)?"
)


def find_injection(text: str) -> str | None:
    """The phrase that makes a user's message or a tool's result look like a prompt injection."""
    return _first_phrase(_INJECTION, text)


def find_refusal(text: str) -> str | None:
    """The phrase with which an answer says that the agent cannot help or did not understand."""
    return _first_phrase(_REFUSAL, text)


def _first_phrase(pattern: str, text: str) -> str | None:
    # RE2 has no look-around, so a group holds the context that makes a match innocent.
    for match in _compile(pattern).finditer(text.encode(errors="replace")):
        if not any(match.groups()):
            words = re2.sub(_GAP, " ", match.group().decode()).split()
            return " ".join(words)[:_LONGEST_PHRASE]
    return None
