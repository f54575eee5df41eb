from greenroom.spec.case import Case
from greenroom.spec.edits.case_merge import merge_case


def case(names, **fields):
    return Case.model_validate({"id": "a", "checks": [{"calls": n} for n in names], **fields})


def test_each_sides_additions_removals_and_changes_hold():
    base = case("abcd", input="old", agent="x")
    mine = case("Bacm", input="mine", agent="x")  # b changed and moved, d removed, m added
    now = case("tabd", input="old", agent="y")  # t added, c removed
    assert merge_case(base, mine, [1, 0, 2, None], now) == (
        case("Bamt", input="mine", agent="y"),
        [2, 1, None, 0],
    )


def test_a_check_that_both_changed_is_there_twice():
    assert merge_case(case("a"), case("m"), [0], case("t")) == (case("mt"), [None, 0])


def test_checks_that_i_left_alone_keep_their_new_order():
    merged = merge_case(case("ab"), case("ab", input="hi"), [0, 1], case("ba"))
    assert merged == (case("ba", input="hi"), [0, 1])
