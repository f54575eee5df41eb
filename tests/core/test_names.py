from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.core.names import guess_class, matches

GUESSES = {
    "read": "get_user orders_lookup crm.search getRefundStatus refund_lookup order_status think "
    "mcp__weather__get_weather Web-Search check_shipping list_deleted_files email.search",
    "write": "stripe_refund book_reservation get_or_create_user check_in frobnicate 更新 "
    "update_search_index search.reindex_all_and_save set_status",
    "egress": "send_certificate email.send slack.post_message",
    "destructive": "delete_list cancelReservation find_and_delete",
}


@pytest.mark.parametrize("expected", GUESSES)
def test_a_class_is_guessed_from_the_name(expected):
    names = GUESSES[expected].split()
    assert {name: guess_class(name) for name in names} == dict.fromkeys(names, expected)


@given(st.text("aB.*", max_size=6), st.text("aAB.", max_size=6))
def test_a_star_is_any_run_of_characters(pattern, name):
    assert matches(pattern, name) == fnmatchcase(name, pattern)
