from greenroom.core.figures import percent, timestamp


def test_rounding_never_shows_a_false_0_or_100():
    shares = (None, 0, 0.001, 0.005, 0.994, 0.999, 1)
    assert list(map(percent, shares)) == ["not measured", "0%", "<1%", "1%", "99%", ">99%", "100%"]


def test_a_time_keeps_its_nanoseconds():
    assert timestamp(1_700_000_000_123_456_789) == "2023-11-14T22:13:20.123456789Z"
    assert timestamp(1_700_000_000 * 10**9) == "2023-11-14T22:13:20Z"
