"""Values that are sensitive by their shape alone.

Every pattern starts at a boundary and is bounded or possessive, so that a search takes linear time.
"""

import re
from collections.abc import Callable, Iterator
from ipaddress import ip_address
from typing import NamedTuple

from greenroom.core.redaction.kinds import Kind, digits_of, iban_remainder, luhn_sum
from greenroom.core.redaction.labels import CAPITALISED_NAME, Found
from greenroom.core.redaction.words import FILLERS, compiled


class _Shape(NamedTuple):
    kind: Kind
    pattern: str  # the value is its group, or without one the whole match
    is_valid: Callable[[str], bool] = bool


def _is_random(text: str) -> bool:
    return any(character.isdigit() for character in text) or not text[1:].islower()


def _is_card(text: str) -> bool:
    digits = digits_of(text)
    lengths = {"3": (14, 15, 16), "4": (13, 16, 19)}.get(digits[0], (16,))
    return len(digits) in lengths and luhn_sum(digits) % 10 == 0


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "")
    return len(compact) >= 15 and iban_remainder(compact) == 1


def _is_remote_address(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified) and len(digits_of(text)) >= 4


def _is_name(text: str) -> bool:
    first = text.split()[0].lower()
    return first not in FILLERS and not (text.islower() and first.endswith(("ed", "ing", "ly")))


_API_KEYS = (
    r"sk-[A-Za-z0-9_-]{16,}+",  # OpenAI, Anthropic and their imitators
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{8,}+",  # Stripe
    r"(?:gh[pousr]|github_pat|whsec|hf|gsk|npm|shpat|lsv2)_[A-Za-z0-9_]{20,}+",
    r"(?:glpat|xox[abeprs]|xapp|xai|pypi|pplx|tvly)-[A-Za-z0-9_-]{16,}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"(?:AIza|ya29\.)[A-Za-z0-9_-]{30,}+",  # Google
    r"SG\.[A-Za-z0-9_-]{16,64}\.[A-Za-z0-9_-]{16,}+",  # SendGrid
    r"eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{2,}+\.[A-Za-z0-9_-]*+",  # JWT
)
_AFTER_ESCAPE = r"(?<=\\[nrt])"
_START = rf"(?:(?<![A-Za-z0-9_-])|{_AFTER_ESCAPE})"
_NUMBER_START = rf"(?:(?<![A-Za-z0-9_#$€£+-])(?<![0-9][.,])|{_AFTER_ESCAPE})"
_NUMBER_END = r"(?![A-Za-z0-9_]|[.,-][0-9])"
_MAILBOX = r"A-Za-z0-9À-ɏ_.%+-"
_STREET = "Street|St|Avenue|Ave|Road|Rd|Drive|Dr|Lane|Ln|Boulevard|Blvd|Court|Ct|Terrace|Parkway"

_SAME_COMMAND = r"\b[^\n|;&]{0,200}? "
# A shell word, quoted or bare. A variable or a stand-in such as <password> is no secret.
_SHELL_WORD = (
    r"""(?:\\?["'])?(?![$<{*-])"""
    r"""((?<=')[^'\n]{1,256}+|(?<=")[^"\\\n]{1,256}+|[^\s"'`;|&\\]{1,256}+)"""
)
_BEFORE_A_PASSWORD = (
    rf"\b(?:mysql|mariadb)[a-z]{{0,8}}{_SAME_COMMAND}-p",  # `-p name` names a database
    r"\bsshpass -p ?",
    rf"\b(?:(?:docker|podman|az|oc) login|mongo(?:sh|dump|restore)?){_SAME_COMMAND}-p ",
    rf"\bredis-cli{_SAME_COMMAND}-a ",
    rf"\bsqlcmd{_SAME_COMMAND}-P ?",
    rf"""\bcurl{_SAME_COMMAND}(?:-u ?|--user[ =])(?:\\?["'])?[^\s:"']{{1,128}}+:""",
)
_SECRET_OPTION = r"--(?:[a-z]{1,12}-)?(?:password|passphrase|secret|api-key|(?<!page-)token) "

SECRETS = (
    _Shape(
        Kind.SECRET,
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:[^\"'-]|-(?!----))*+(?:-----END [A-Z ]{0,40}-----)?",
    ),
    _Shape(Kind.SECRET, _START + f"(?:{'|'.join(_API_KEYS)})", _is_random),
    _Shape(Kind.SECRET, r"\b[Bb]earer ([A-Za-z0-9._~+/-]{7,}[A-Za-z0-9_]=*+)", _is_random),
    _Shape(Kind.SECRET, r"\bBasic ((?:[A-Za-z0-9+/]{4}){2,}+[A-Za-z0-9+/=]*+)", _is_random),
    _Shape(Kind.SECRET, r"://[^\s/:@\"']{0,128}+:([^\s/\"']{1,256})@"),
    _Shape(Kind.SECRET, r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,}+)"),
    _Shape(Kind.SECRET, f"(?:{'|'.join(_BEFORE_A_PASSWORD)}){_SHELL_WORD}"),
    _Shape(Kind.SECRET, _SECRET_OPTION + _SHELL_WORD, _is_random),
)
DETAILS = (
    _Shape(
        Kind.EMAIL,
        rf"(?:(?<![\\{_MAILBOX}])|{_AFTER_ESCAPE})(?:[{_MAILBOX}]|(?<=\b[A-Za-z])'){{1,64}}"
        r"(?:@|%40)(?:[A-Za-z0-9À-ɏ-]{1,63}+\.){1,8}[A-Za-z]{2,24}+",
    ),
    _Shape(
        Kind.IBAN,
        _START + r"[A-Z]{2}[0-9]{2}"
        r"(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)(?![A-Za-z0-9])",
        _is_iban,
    ),
    _Shape(
        Kind.CARD,
        _NUMBER_START + r"[2-6][0-9]{3}"
        r"(?:[0-9]{9,15}|(?:[ -][0-9]{4}){3}|[ -][0-9]{6}[ -][0-9]{4,5})" + _NUMBER_END,
        _is_card,
    ),
    _Shape(Kind.SSN, _NUMBER_START + r"(?!000|666)[0-8][0-9]{2}-[0-9]{2}-[0-9]{4}" + _NUMBER_END),
    _Shape(
        Kind.IP_ADDRESS,
        _NUMBER_START + r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?!\w|\.[0-9])",
        _is_remote_address,
    ),
    _Shape(
        Kind.IP_ADDRESS,
        r"(?<![\w:])[0-9A-Fa-f]{1,4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![\w:])",
        _is_remote_address,
    ),
    _Shape(
        Kind.PHONE,
        _NUMBER_START + r"(?:\+(?![0-9]+\.[0-9]{1,2}\b(?!\.))[1-9](?:[ ().-]{0,2}[0-9]){7,14}?"
        r"(?![ .-][0-9]{2,4}(?![\w:/]|-[0-9]{2}-))"
        r"|(?:1[ .-])?(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[ .-])[0-9]{3}[ .-][0-9]{4}"
        r"|0[1-9][0-9]{1,3} [0-9]{3,4} ?[0-9]{3,4}|0[1-9](?:[ .][0-9]{2}){4})" + _NUMBER_END,
    ),
    _Shape(
        Kind.ADDRESS,
        _NUMBER_START
        + rf"[0-9]{{1,5}}(?: (?:[A-Z][a-z]{{1,20}}|[NSEW]\.?|[0-9]{{1,3}}[a-z]{{2}})){{1,3}}"
        rf"(?<!Hard)(?<!Flash)(?<!Wheel) (?:{_STREET})\b",
    ),
    _Shape(
        Kind.NAME,
        rf"\b(?i:my (?:full |first |last )?name(?: is|[’']s)) ({CAPITALISED_NAME}"
        r"|[a-z]{2,20}(?: [a-z]{2,20}(?=[,.!\n]| and\b|\Z))?\b)",
        _is_name,
    ),
    _Shape(
        Kind.NAME,
        r"(?:\b(?i:hi|hello|hey)(?: there)?[,.!]? (?i:I[’']m|I am|this is)|\b(?:Mrs?|Ms|Dr)\.?)"
        rf" ({CAPITALISED_NAME})",
        _is_name,
    ),
)


_FOUR_NUMBERS = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}")
_OF_A_VERSION = re.compile(
    r"""(?:version|release|firmware|build|\bver)s?(?: is| to)?[\\"'*:= ]{0,8}\Z""",
    re.IGNORECASE,
)
_LONGEST_VERSION_LABEL = 24


def versions(key: str, text: str) -> Iterator[str]:
    """What looks like an IP address, but is called a version by its key or the words before it."""
    for match in _FOUR_NUMBERS.finditer(text):
        start = match.start()
        before = text[max(start - _LONGEST_VERSION_LABEL, 0) : start] or key
        if _OF_A_VERSION.search(before[-_LONGEST_VERSION_LABEL:]):
            yield match[0]


def shaped(text: str, shapes: tuple[_Shape, ...]) -> Iterator[Found]:
    """In the order of the shapes; two may overlap."""
    for kind, source, is_valid in shapes:
        pattern = compiled(source)
        for match in pattern.finditer(text):
            if is_valid(match[pattern.groups]):
                yield Found(*match.span(pattern.groups), kind, "guess")
