"""The design tokens meet WCAG's level AA, in both themes."""

import re
from itertools import product

import pytest

from greenroom.reports.templating import stylesheet

TEXTS = ("text", "text-muted", "text-faint", "good", "gap", "caution", "change")
GROUNDS = ("page", "surface", "sunken", "caution-wash", "change-wash")


def colours_of(theme):
    light, _, rest = stylesheet().partition("prefers-color-scheme: dark")
    declared = light if theme == "light" else rest.partition("}")[0]
    return dict(re.findall(r"--([\w-]+): #(\w{6});", declared))


def luminance(colour):
    shares = (channel / 255 for channel in bytes.fromhex(colour))
    red, green, blue = (s / 12.92 if s <= 0.04045 else ((s + 0.055) / 1.055) ** 2.4 for s in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(*colours):
    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def weaker_than(least, theme, pairs):
    colours = colours_of(theme)
    ratios = {(ink, ground): contrast(colours[ink], colours[ground]) for ink, ground in pairs}
    return {pair: round(ratio, 2) for pair, ratio in ratios.items() if ratio < least}


def test_the_formula_gives_the_known_ratios():
    assert contrast("000000", "ffffff") == pytest.approx(21)
    assert contrast("777777", "ffffff") < 4.5 < contrast("767676", "ffffff")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_each_text_colour_can_be_read_on_each_ground(theme):
    assert weaker_than(4.5, theme, product(TEXTS, GROUNDS)) == {}


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_focus_ring_can_be_seen_on_each_ground(theme):
    assert weaker_than(3, theme, product(["good-fill"], GROUNDS)) == {}
