import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.core.redaction import Kind, Redactor, Replacement, is_secret

SECRET = "redacted-secret-1"
# Put together here, so that no scanner takes this file for a leak.
RANDOM = "a1B2c3D4" * 4
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"
PRIVATE_KEY = (
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow+/\nIBAAKC==\n-----END RSA PRIVATE KEY-----"
)
PROFILE = {
    "name": {"first_name": "Mia", "last_name": "Li"},
    "address": {"address1": "975 Sunset Drive", "city": "Austin", "zip": "78750"},
    "dob": "1990-04-05",
}


def redact(value, *, knowing=None, extra=()):
    redactor = Redactor(extra)
    redactor.learn(knowing)
    return redactor.redact(value)


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} now", f"sk-proj-{RANDOM}"),
        ("use {} now", f"sk_live_{RANDOM}"),
        ("use {} now", f"ghp_{RANDOM}"),
        ("use {} now", f"xoxb-{RANDOM}"),
        ("use {} now", f"AIza{RANDOM}"),
        ("use {} now", "AKIA" + "ABCDEFGH23456789"),
        ("got {}, thanks", JWT),
        ("key:\n{}\ndone", PRIVATE_KEY),
        ("curl -H 'Authorization: Bearer {}'", RANDOM),
        ("send Bearer {}.", RANDOM),
        ("send Basic {} with it", "dXNlcjpwYXNz"),
        ("postgres://app:{}@db.example.com/shop", "s3cr3t"),
        ("redis://:{}@cache.example.com", "p@ss"),
        ("https://example.com/v1?api_key={}&page=2", RANDOM),
        ("My password is {}.", "sunshine"),
        ("the password is {} thanks", "hunter2!"),
        ("change my password to {}", "Tr0ub4dor"),
        ('my passphrase is "{}"', "correct horse battery"),
        ("DB_PASSWORD={}\nDEBUG=1", "letmein"),
        ("{{'client_secret': '{}', 'n': 1}}", "abc def"),
        ('cut off: {{"password": "{}", "na', "abc def"),
        ("my PIN is {}", "4821"),
        ("mysql -uroot -p{} shop", "S3cr3tPass"),
        ("mysqldump -h db -p'{}' shop", "two words"),
        ("sshpass -p {} ssh -p 22 host", "letmein"),
        ("docker login -u ci -p {}", "S3cr3tPass"),
        ("redis-cli -h cache -a {} ping", "S3cr3tPass"),
        ("curl -s -u 'app:{}' https://example.com", "S3cr3tPass"),
        ("deploy --db-password {} --force", "S3cr3tPass"),
    ],
)
def test_secrets_in_text(template, secret):
    assert redact(template.format(secret)) == template.format(SECRET)
    assert is_secret("text", template.format(secret))


@pytest.mark.parametrize("key", ["password", "X-API-Key", "accessToken", "aws_secret_access_key"])
def test_a_value_under_a_secret_key_is_replaced_wherever_it_stands(key):
    assert redact(["try open+sesame!", {key: "open+sesame!"}]) == [f"try {SECRET}", {key: SECRET}]


def test_secrets_in_headers_and_containers():
    value = {
        "headers": [{"name": "Authorization", "value": f"Bearer {RANDOM}"}],
        "credentials": {"type": "oauth", "github": RANDOM},
    }
    assert redact(value) == {
        "headers": [{"name": "Authorization", "value": f"Bearer {SECRET}"}],
        "credentials": {"type": "oauth", "github": SECRET},
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to Ann.Lee+x@mail.example.org.", "Write to user1@example.com."),
        ("to='o'brien@example.org'", "to='user1@example.com'"),
        ("/find?q=ann%40example.org", "/find?q=user1%40example.com"),
        ("Call (415) 867-5309.", "Call (555) 000-0001."),
        ("by phone (415-867-5309)", "by phone (555-000-0001)"),
        ("Call +44 20 7946 0958 today", "Call +44 55 5000 0001 today"),
        ("my phone number is 4158675309", "my phone number is 5550000001"),
        ("Card 4242 4242 4242 4242, please", "Card 4000 0000 0000 0010, please"),
        ("use 378282246310005", "use 400000000000014"),
        ("to DE89 3704 0044 0532 0130 00 now", "to DE09 0000 0000 0000 0000 01 now"),
        ("it is 219-09-9999", "it is 000-00-0001"),
        ("from 203.0.113.9:8080", "from 192.0.2.1:8080"),
        ("from 2001:db8:85a3::8a2e:370:7334", "from 2001:db8::1"),
        ("Ship to 42 North Elm Street, please", "Ship to 1 Example Street, please"),
        ("I was born on 5 April 1990", "I was born on January 1, 1900"),
        ("**DOB:** 04/05/1990", "**DOB:** 1900-01-01"),
        ("my passport number is K1234567", "my passport number is X00000001"),
        ("My name is Ann Lee and I am stuck", "My name is Firstname1 Lastname1 and I am stuck"),
        ("my name is ann lee, hello", "my name is firstname1 lastname1, hello"),
        ("Hi, I'm José. Thanks, Jose", "Hi, I'm Firstname1. Thanks, Firstname1"),
        ("Name: Ann Lee\nEmail: none", "Name: Firstname1 Lastname1\nEmail: none"),
        ("my user id is ann_lee_12", "my user id is firstname1_lastname1_12"),
    ],
)
def test_personal_details_in_text(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize(
    "value",
    [
        "Refund $1,042.50 for order A-1001, #W2378156 and 112-1234567-1234567",
        "Flight HAT136 on 2024-05-20 at 06:00:00, arriving 03:00:00+1",
        "items 4983901480 and 1656367028, at 1715785200000 or +1250000.50",
        "4242 4242 4242 4241 fails the checksum",
        "550e8400-e29b-41d4-a716-446655440000 task-0123456789abcdef0123",
        "version 1.2.3.4 on 127.0.0.1, std::vec, a[1::2], lodash@4.17.21",
        "The password is incorrect. Your password is being reset. Enter a password to continue.",
        "Basic Economy has a bearer instrument; the token is valid",
        "- **Name:** Water Bottle\n- Bags per passenger: Two\n- 1 Hard Drive",
        "my name is not on the booking",
        "mysql -P3306 -p shop; mkdir -p a1; mysql -p$PASSWORD; use the --password option",
        "version: 10.2.1.4, {'firmware': '10.2.1.5'}",
        ["upgrade to 10.2.1.4", {"appVersion": "10.2.1.4"}],
        {"line1": "Roses are red", "line2": "2 violets"},
        {"max_tokens": 12345678, "token": "ETH", "next_page_token": RANDOM, "has_password": True},
        {"name": "Premium Plan", "file_name": "Notes", "full_name": "acme/shop", "zip": "a.zip"},
        {"cost_per_token": 0.00001152, "password": {"type": "string"}, "address": "unknown"},
        '{ "amount":  42.50 }',
    ],
)
def test_what_is_neither_secret_nor_personal_survives(value):
    assert redact(value) == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Thank you, Mia. Ms Li's seat", "Thank you, Firstname1. Ms Lastname1's seat"),
        ("mia_li_3668 mia.li3818", "firstname1_lastname1_3668 firstname1.lastname13818"),
        ("LI, MIA or MiaLi", "LASTNAME1, FIRSTNAME1 or Firstname1Lastname1"),
        ("April 5th, 1990 or 4/5/1990", "January 1, 1900 or 1900-01-01"),
        ("at 975 sunset drive, 78750", "at 1 Example Street, 00001"),
        (r'Got {"note": "Hi\nMia"}', r'Got {"note": "Hi\nFirstname1"}'),
        ("Miami (MIA), <li>, call_x7Li9q, $78750", "Miami (MIA), <li>, call_x7Li9q, $78750"),
    ],
)
def test_values_under_personal_keys_are_found_again_in_text(text, expected):
    assert redact(text, knowing=PROFILE) == expected


def test_a_name_that_is_also_a_word_leaves_dates_and_functions_alone():
    people = [{"full_name": "May Bill"}, {"full_name": "Will Mark"}]
    text = "May flies on May 20 or 3 May. Will you mark_paid the bill for will_mark_7?"
    assert redact({"bill_id": text}, knowing=people) == {
        "bill_id": "Firstname1 flies on May 20 or 3 May. "
        "Will you mark_paid the bill for firstname2_lastname2_7?"
    }


def test_a_month_is_not_the_customer_who_is_called_the_same():
    value = {"month": "May", "for": "May", "text": "month: May, in May, {'month': 'May'}"}
    assert redact(value, knowing={"first_name": "May"}) == {**value, "for": "Firstname1"}


def test_a_version_leaves_other_addresses_to_be_replaced():
    value = {"version": "10.2.1.4", "build_host": "10.2.1.5"}
    assert redact(value) == {"version": "10.2.1.4", "build_host": "192.0.2.1"}


@pytest.mark.parametrize("written_as", [dict, json.dumps, repr])
def test_a_recipient_and_the_lines_of_an_address(written_as):
    def parcel(recipient, line):
        return written_as({"shipTo": {"recipient": recipient, "line1": line}})

    expected = parcel("Firstname1 Lastname1", "1 Example Street")
    assert redact(parcel("Bob Kowalski", "Hauptstr. 5")) == expected


def test_a_name_in_a_script_without_spaces():
    assert redact("请帮张伟退款", knowing={"full_name": "张伟"}) == "请帮Firstname1退款"


def test_a_plain_name_key_counts_beside_other_details_of_a_person():
    value = [{"name": "Ann Lee", "email": None}, {"customer": {"name": "Bo Chan"}}]
    assert redact(value) == [
        {"name": "Firstname1 Lastname1", "email": None},
        {"customer": {"name": "Firstname2 Lastname2"}},
    ]


def test_spellings_of_one_value_share_a_placeholder_and_other_values_do_not():
    value = [{"phone": "+14158675309"}, "415 867 5309, 4158675309 or 415-867-5310"]
    assert redact(value) == [{"phone": "+15550000001"}, "555 000 0001, 5550000001 or 555-000-0002"]


@pytest.mark.parametrize(
    ("key", "value", "text", "expected"),
    [
        ("iban", "DE89 3704 0044 0532 0130 00", "DE89370400440532013000", "DE09" + "0" * 17 + "1"),
        ("card", "4242424242424242", "account number 4242424242424242", "4000000000000010"),
        ("dob", "1990-04-05T00:00:00Z", "DOB: 05/04/1990", "1900-01-01"),
        ("phone", "4158675309", "\uff1415 867 5309", "555 000 0001"),
    ],
)
def test_a_value_keeps_its_placeholder_under_another_label(key, value, text, expected):
    under_key, in_text = redact([{key: value}, text])
    assert in_text.endswith(expected)
    assert under_key[key].replace(" ", "") == expected.replace(" ", "")


def test_json_in_strings_stays_json_with_the_same_types():
    inner = json.dumps({"first_name": "José", "zip": 78750, "amount": 78750, "pin": 4821})
    outer = json.loads(redact(json.dumps({"ann@example.org": inner})))
    assert {key: json.loads(value) for key, value in outer.items()} == {
        "user1@example.com": {"first_name": "Firstname1", "zip": 1, "amount": 78750, "pin": 1}
    }


def test_a_repeated_key_hides_nothing():
    assert redact('{"a": "ann@example.org", "a": 1}') == '{"a": "user1@example.com", "a": 1}'


def test_extra_values_are_replaced_in_any_case_and_short_ones_only_as_words():
    value = ["ACME's acme_corp, Q4 and Q45", 31337, "bob@acme.com"]
    assert redact(value, extra=["Acme", "q4", "31337", " "]) == [
        "redacted-1's redacted-1_corp, redacted-2 and Q45",
        3,
        "user1@example.com",
    ]


def test_the_report_counts_what_was_replaced_and_not_what_was_only_learnt():
    redactor = Redactor()
    redactor.learn(PROFILE)
    redactor.redact("Mia, mia_li_1: ann@example.org")
    assert redactor.report() == [
        Replacement(Kind.EMAIL, "user1@example.com", 1),
        Replacement(Kind.NAME, "Firstname1", 2),
        Replacement(Kind.NAME, "Lastname1", 1),
    ]


@pytest.mark.parametrize("depth", [150, 900, 50_000])
def test_deeply_nested_json_in_a_string_is_searched_as_text(depth):
    template = "[" * depth + '"{}"' + "]" * depth
    assert redact(template.format("ann@example.org")) == template.format("user1@example.com")


KEYS = st.sampled_from(
    ["password", "first_name", "name", "dob", "phone", "zip", "card", "ssn", "x"]
)
PIECES = st.sampled_from(["password is ", "dob: ", '"', "\\", "\ud800", "Mia", "+1", "4158675309"])
TEXTS = st.lists(PIECES | st.text(max_size=4), max_size=5).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.floats(allow_nan=False) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


def shape_of(value):
    if isinstance(value, dict):
        return [shape_of(item) for item in value.values()]
    if isinstance(value, list):
        return tuple(map(shape_of, value))
    return "number" if isinstance(value, int | float) else type(value)


@given(VALUES)
def test_any_value_keeps_its_shape_and_loses_the_address(value):
    holder = {"value": value, "to": "ann@example.org"}
    redacted = redact(json.dumps(holder))
    assert shape_of(json.loads(redacted)) == shape_of(holder)
    assert "ann@example.org" not in redacted
