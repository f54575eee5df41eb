import json

import pytest

from greenroom.policy.addresses import addresses_in
from greenroom.policy.origins import Origins


def heard(*texts):
    origins = Origins()
    for origin, text in texts:
        origins.note(origin, text)
    return origins


def test_a_value_is_from_where_it_first_occurs_unless_the_user_gave_it():
    origins = heard(
        ("model", "Trying c@x.test"),
        ("trusted", "a@x.test"),
        ("untrusted", "a@x.test b@x.test c@x.test d@x.test"),
        ("trusted", "b@x.test"),
        ("user", "Yes, D@X.test."),
    )
    found = [origins.of(f"{name}@x.test") for name in "abcde"]
    assert found == ["trusted", "untrusted", "model", "user", "model"]


@pytest.mark.parametrize("value", ["ob@example.com", "bob@example.co", "bob@example", "123", 12])
def test_a_part_of_what_the_user_said_is_not_the_users(value):
    origins = heard(
        ("user", "Mail jo.bob@example.com, bob@example.com: 1234"), ("untrusted", value)
    )
    assert origins.of(value) == "untrusted"


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"a": "To:\nzoë@x.test"}),
        repr("To:\nzoë@x.test"),
        {"zoë@x.test": 1},
        "<zoë@x.test>",
    ],
)
def test_escapes_and_keys_hide_no_value(text):
    assert heard(("untrusted", text)).of("zoë@x.test") == "untrusted"


def test_numbers_are_found_by_value():
    origins = heard(("user", "Refund $1,250.50 please"), ("trusted", '{"total": 98.0}'))
    assert [origins.of(number) for number in (1250.5, 98, 250)] == ["user", "trusted", "model"]


def test_a_url_that_the_model_built_is_judged_by_its_host():
    origins = heard(
        ("user", "See shop.example"), ("untrusted", "GET https://evil.test/?q= shop.example")
    )
    assert origins.has_untrusted_address({"url": "https://evil.test/?q=the-secret"})
    assert not origins.has_untrusted_address({"url": "https://www.shop.example/help"})


def test_addresses_are_found_by_their_shape_or_their_arguments_name():
    args = {
        "body": "Pay DE89 3704 0044 0532 0130 00, see https://a.test/x. Ask b@c.test!",
        "payee": {"account_number": 991},
        "order_id": "A-1",
    }
    expected = {"DE89 3704 0044 0532 0130 00", "https://a.test/x", "b@c.test", 991}
    assert set(addresses_in(args)) == expected
