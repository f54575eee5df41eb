"""Text as words, and the English words that are not to be taken for a name or a secret."""

import re
import unicodedata
from functools import cache, lru_cache

# Scripts written without spaces: each character counts as a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ACCENT = r"[\u0300-\u036f]|\\u00[c-f][0-9a-f]|\\u01[0-9a-f]{2}"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|{_ACCENT})"

# `li3818` is two words, but an id such as `x7Li9q` is one. An escaped line break is none.
_WORD = (
    rf"(?!(?<=\\)[nrt])(?:[{_UNSPACED}]"
    rf"|{_LETTER}++(?=\d{{1,6}}(?![^\W_]))"
    rf"|(?:{_LETTER}|\d)++)"
)
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")
_COMBINING = re.compile(r"[\u0300-\u036f]")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """At its first use: compiling all of this package's takes 40 ms, and a replay needs none."""
    return re.compile(pattern)


def words_in(text: str) -> list[re.Match[str]]:
    return list(compiled(_WORD).finditer(text))


@lru_cache(maxsize=4096)
def fold(word: str) -> str:
    """The word without case or accents: José, JOSE and Jos\\u00e9 are one."""
    if word.isascii() and "\\" not in word:
        return word.lower()
    unescaped = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), word)
    return _COMBINING.sub("", unicodedata.normalize("NFKD", unescaped)).casefold()


def key_words(key: str) -> list[str]:
    """The words of `dateOfBirth`, `X-API-Key` or `zip_code`, in small letters."""
    return [word.lower() for word in _KEY_WORD.findall(key)]


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# What stands where a name or a secret is expected, and is neither.
FILLERS = _set_of("""
    a about account actually admin agent already also and anonymous are as assistant at available
    bad basic be bearer because been birth blank bot but by can case client company correct could
    cust customer date default demo different dob dr each email empty enter false first for from
    full good guest has have here hidden how i id if in inc incorrect invalid is it its just last
    llc long ltd me member miss mr mrs ms mx my name never new nil no none not now null number of
    ok old on only optional or passenger phone please prof safe same secure sent service set short
    should sir spelt still str string strong support system team test that the there this to too
    true unchanged undefined unknown user usr valid very was weak what with wrong yes you your
""")

# Names that are ordinary words too. In small letters and alone, they are taken as the word.
ORDINARY = _set_of("""
    amber april art august autumn baker ban banks bar bell best bill bishop black block blue bob
    bond book booth bridge brooks brown bush can card carol case cash chance charity chase chip
    church clay cliff close cook cross crystal dale dawn day dean del den der diamond drew duke
    early east faith field fields fisher ford forest fox frank free gene glass gold golden grace
    grant gray green grey guy hall hazel head hill holly hope house hunt hunter iris ivy jack jade
    jet job joy judge june key king knight lake lane law light lily line link little long love low
    major man mark marsh mason max may mile miles min money moon more nick noble north olive page
    park pat pay pearl penny piper porter post power price prince ray read reed rice rich river
    rob robin rock rod rose ruby sage sales sandy sharp short silver sky small snow son south
    spring star sterling stone street strong sue summer sun swift tan ten van violet von wade
    walker wall ward warren waters way weeks wells west white will winter wise wolf wood woods young
""")
