"""Values that are sensitive because of their label: a JSON key, or the words before them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from greenroom.core.redaction import dates
from greenroom.core.redaction.kinds import Kind
from greenroom.core.redaction.names import Part
from greenroom.core.redaction.words import FILLERS, compiled, key_words


class Label(NamedTuple):
    kind: Kind
    whole: str  # what a value must look like, where its ends are marked
    in_prose: str  # the value, where nothing marks its end
    part: Part = "full"

    def fits(self, value: str) -> bool:
        return value.lower() not in FILLERS and bool(compiled(self.whole).fullmatch(value))


class Found(NamedTuple):
    start: int
    stop: int
    kind: Kind
    part: Part = "full"


def _label(kind: Kind, whole: str, in_prose: str | None = None, part: Part = "full") -> Label:
    return Label(kind, f"(?s){whole}", in_prose or whole, part)


_END = r"(?!\w)"
_NEVER = "(?!)"  # in prose, these are found by their shape alone
_ANY_NAME = r"(?=.{2,80}\Z)[^\W\d_](?:[^\W\d_]|[ .,'’\u0300-\u036f-]|\\u[0-9a-f]{4})*+"
_NAME_WORD = r"[^\W\d_a-z](?:[^\W\d_]|[’'-](?=[A-Z])){1,30}+" + _END
CAPITALISED_NAME = (
    rf"{_NAME_WORD}(?: (?:[A-Z]\. |(?:van|von|de|da|del|der) ){{0,2}}{_NAME_WORD}){{0,3}}"
)
_HANDLE = r"[a-z]{2,20}[._][a-z]{2,20}[._]?[0-9]{1,6}" + _END
_UNQUOTED_SECRET = r"(?:(?:Bearer|Basic|Token) )?(?P<value>[^\s\"'`,;&<>\\{\[(][^\s\"'`,;&<>\\]*+)"

PASSWORD = _label(Kind.SECRET, r"(?!\*+\Z).+", _UNQUOTED_SECRET)
_KEY = _label(Kind.SECRET, r"(?!\*+\Z).+", _UNQUOTED_SECRET + r"(?<=\S{6})")
# `token` and `authorization` also hold currencies, counts, prices, statuses and paths.
TOKEN = _label(
    Kind.SECRET,
    r"(?![#/]|[0-9.e+-]++\Z)(?:(?=\D*+\d).{8,}|\S{20,}|(?:Bearer|Basic) .+)",
    _UNQUOTED_SECRET,
)
_PIN = _label(Kind.SECRET, r"[0-9]{3,8}" + _END)
_STREET = _label(Kind.ADDRESS, r"(?=[\W\d]*+\w)[^@]{4,200}", _NEVER)
GUESSED_NAME = _label(
    Kind.NAME, CAPITALISED_NAME, rf"(?=\w{{2,30}} [A-Z]){CAPITALISED_NAME}", "guess"
)

_LABELS: dict[Label, str] = {
    PASSWORD: "password passwd pwd passphrase passcode",
    _KEY: """secret apikey accesskey secretkey privatekey signingkey encryptionkey licensekey
        accountkey subscriptionkey accesstoken refreshtoken authtoken apitoken idtoken
        sessiontoken bearertoken securityanswer seedphrase mnemonic""",
    TOKEN: "token authorization auth credential cookie jwt sig",
    _PIN: "pin pincode cvv cvc otp securitycode verificationcode",
    _label(Kind.NAME, _ANY_NAME, CAPITALISED_NAME, "first"): """firstname givenname middlename
        forename fname namefirst namegiven""",
    _label(Kind.NAME, _ANY_NAME, CAPITALISED_NAME, "last"): """lastname familyname surname
        maidenname lname namelast namefamily""",
    _label(Kind.NAME, _ANY_NAME, CAPITALISED_NAME): """fullname legalname realname customername
        passengername patientname guestname employeename personname travelername travellername
        holdername cardholder cardholdername accountholder nameoncard""",
    GUESSED_NAME: """contactname recipientname sendername ownername membername clientname
        authorname buyername billingname shippingname attendeename passenger patient recipient
        addressee consignee beneficiary shiptoname billtoname""",
    _label(Kind.NAME, f"{_HANDLE}|{CAPITALISED_NAME}", _HANDLE, "guess"): """userid username
        customerid login""",
    _label(Kind.BIRTH_DATE, r"(?=\D*+\d).{6,40}", dates.DATE.pattern): """dob dateofbirth
        birthdate birthday born bornon""",
    _label(Kind.ADDRESS, r"(?=\D*+\d)(?=\S*+\s)[^@]{4,200}", _NEVER): "address",
    _STREET: """street streetname streetaddress address1 address2 addressline addressline1
        addressline2 street1 street2""",
    _label(
        Kind.POSTCODE,
        r"(?=\D*+\d)[A-Za-z0-9 -]{3,10}",
        r"(?:[0-9]{4,6}(?:-[0-9]{3,4})?|[A-Z]{1,2}[0-9][A-Z0-9]? ?[0-9][A-Z][A-Z0-9])" + _END,
    ): "zip zipcode postcode postalcode",
    _label(
        Kind.PHONE, r"(?!\d{4}-\d\d-\d\d|\([^)]{6})\+?(?:[ ().-]{0,2}[0-9]){7,15}" + _END
    ): """phone
        phonenumber phoneno telephone tel mobile mobilenumber cell fax msisdn whatsapp""",
    _label(Kind.CARD, r"[0-9](?:[ -]?[0-9]){12,18}" + _END): "card cardnumber ccnumber pan",
    _label(Kind.IBAN, r"[A-Za-z]{2}[0-9]{2}(?: ?[A-Za-z0-9]){11,30}", _NEVER): "iban",
    _label(Kind.SSN, r"[0-9]{3}[ -]?[0-9]{2}[ -]?[0-9]{4}" + _END): "ssn socialsecuritynumber",
    _label(
        Kind.ID_NUMBER, r"(?=\D*+\d)[\w ./-]{5,34}", r"(?=[A-Z-]{0,8}[0-9])[A-Z0-9-]{5,34}" + _END
    ): """passport passportnumber passportno passportid nationalid taxid taxnumber licensenumber
        licencenumber driverslicense driverlicense drivinglicence bankaccount accountnumber
        routingnumber imei medicalrecordnumber mrn""",
}
_BY_WORDS = {words: label for label, listed in _LABELS.items() for words in listed.split()}
# These tokens page through a list or make a call repeatable; they open nothing.
_NOT_SECRET = frozenset(
    {"pagetoken", "nexttoken", "continuationtoken", "paginationtoken", "idempotencytoken"}
)

_LONGEST_LABEL = 48


def label_of(key: str, parent: str = "") -> Label | None:
    """By the last words of the key, which may begin in its parent's: `passengers[].name`."""
    return _label_of(key[-_LONGEST_LABEL:], parent[-_LONGEST_LABEL:])


@lru_cache(maxsize=4096)
def _label_of(key: str, parent: str) -> Label | None:
    own = key_words(key)
    words = (key_words(parent.removesuffix("s")) + own)[-4:] if own else []
    for start in range(len(words)):
        ending = "".join(words[start:])
        if ending in _NOT_SECRET:
            return None
        if label := _BY_WORDS.get(ending) or _BY_WORDS.get(ending.removesuffix("s")):
            return label
    return None


_LINE = re.compile(r"(?<![A-Za-z])line[ _-]?[1-3]\Z", re.IGNORECASE)
_OF_AN_ADDRESS = re.compile(
    r"addr|ship|bill(?:ing|_?to)|deliver|mailing|recipient|\bcity|zip|post(?:al|_?code)",
    re.IGNORECASE,
)


def address_line(key: str, nearby: Iterable[str]) -> Label | None:
    """`line1` may be a poem's or a file's, so it counts only near other parts of an address."""
    is_line = _LINE.search(key[-_LONGEST_LABEL:])
    return _STREET if is_line and any(map(_OF_AN_ADDRESS.search, nearby)) else None


_LINK = re.compile(
    r"(?<=\w)(?:\\?[\"']|\*\*)?"
    r"(?: ?[:=](?:\*\*)?[ \t]{0,8}| (?P<verb>is|was|to|on):? |(?P<space> )(?=[0-9(+]))"
    r"(?:\*\*)?"
)
_QUOTED = re.compile(
    r"""\\"(?P<escaped>[^"\\\n]*+)\\"|"(?P<double>(?:[^"\\\n]|\\.)*+)"|"""
    r"""'(?P<single>(?:[^'\\\n]|\\.)*+)'|`(?P<code>[^`\n]*+)`|“(?P<curly>[^“”\n]*+)”"""
)
_BARE_NAME = re.compile(r"(?:\A|[\n\"'(,.*-] ?)name\Z", re.IGNORECASE)
_OF_A_PERSON = re.compile(
    r"(?:mail|phone|birth|dob|address)[\w ]{0,8}[\\\"'*]{0,2}[:=]", re.IGNORECASE
)
_NEARBY = 120
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z-]+")


def labelled(text: str) -> Iterator[Found]:
    """`password is …`, `DOB: …`, `token=…`, and keys in Python reprs or cut-off JSON."""
    done = 0
    for link in _LINK.finditer(text):
        if link.start() < done:
            continue
        before = text[max(link.start() - _LONGEST_LABEL, 0) : link.start()]
        nearby = text[max(link.start() - _NEARBY, 0) : link.start() + _NEARBY]
        label = label_of(before) or _bare_name(before, nearby) or address_line(before, [nearby])
        if label is None:
            continue
        if quoted := _QUOTED.match(text, link.end()):
            start, stop = quoted.span(quoted.lastgroup or 0)
            if label.fits(text[start:stop]):
                done = stop
                yield Found(start, stop, label.kind, label.part)
        elif match := compiled(label.in_prose).match(text, link.end()):
            done = match.end()
            if found := _unquoted(label, link, match):
                yield found


def _bare_name(before: str, nearby: str) -> Label | None:
    """`Name:` may be a product's, so it counts only near another detail of a person."""
    if _BARE_NAME.search(before) and _OF_A_PERSON.search(nearby):
        return GUESSED_NAME
    return None


def _unquoted(label: Label, link: re.Match[str], match: re.Match[str]) -> Found | None:
    start = match.start(match.lastgroup or 0)
    value = match.string[start : match.end()]
    if label.kind is Kind.SECRET:
        value = value.rstrip(".?:)]}*")
        if link["space"] and (label is not _PIN and value.isdigit()):
            return None
        if _PLAIN_WORD.fullmatch(value) and not _is_given_as_secret(label, link, value):
            return None
    elif label.kind is Kind.NAME and link["verb"] in ("to", "on"):
        return None
    return Found(start, start + len(value), label.kind, label.part) if label.fits(value) else None


def _is_given_as_secret(label: Label, link: re.Match[str], word: str) -> bool:
    """Tells `password is sunshine` from `password is required` and `password to continue`."""
    if "=" in link[0]:
        return True
    if link["verb"] and (label is not PASSWORD or link["verb"] in ("to", "on")):
        return False
    return not word.endswith(("ed", "ing", "ly", "ive"))
