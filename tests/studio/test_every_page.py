"""What a machine can judge of each page, with nothing in the store and with something on all."""

import pytest
from playwright.sync_api import expect

from tests.edge import RunningEdge
from tests.provider import Provider
from tests.studio import tour
from tests.studio.tab_walk import faults_of_a_walk
from tests.webhook import Webhook

FAULTS = """() => {
  const faults = [];
  const root = document.documentElement;
  const all = (selector) => [...document.querySelectorAll(selector)];
  const textOf = (node) => node?.textContent.trim();
  if (root.scrollWidth > root.clientWidth) faults.push(`it is ${root.scrollWidth} px wide`);
  if (all("h1").length !== 1) faults.push(`it has ${all("h1").length} h1`);

  const controls = all("a[href], button, input, select, textarea, summary, [tabindex]");
  const shown = controls.filter((one) => one.checkVisibility() && !one.matches(":disabled"));
  if (shown[0].hash !== "#main") faults.push("it does not start with the skip link");
  for (const one of shown.filter((one) => one.getAttribute("tabindex") !== "-1")) {
    const complain = (what) => faults.push(`${what}: ${one.outerHTML.slice(0, 120)}`);
    const name =
      one.ariaLabel ||
      textOf(document.getElementById(one.getAttribute("aria-labelledby"))) ||
      textOf(one.matches("input, select, textarea") ? one.labels[0] : one);
    if (!name) complain("no name");
    if (one.tabIndex > 0) complain("out of order");
    one.focus({ preventScroll: true, focusVisible: true });
    if (document.activeElement !== one) complain("takes no focus");
  }
  return faults;
}"""


@pytest.fixture
def edge(greenroom, no_keys):
    with (
        Provider(lambda request: "Done.") as provider,
        RunningEdge(greenroom.folder, **provider.environment) as running,
    ):
        yield running


@pytest.fixture
def filled(greenroom):
    with Webhook() as hook:
        tour.fill(greenroom, hook.url)
        yield


def faults_of(page, addresses, walk=lambda page: []):
    page.set_viewport_size({"width": 1024, "height": 768})
    found = {}
    for address in addresses:
        status = page.goto(address).status
        found[address] = walk(page) + page.evaluate(FAULTS) if status == 200 else [status]
    return {address: faults for address, faults in found.items() if faults}


def test_with_an_empty_store(page):
    assert faults_of(page, tour.addresses_when_empty()) == {}


def test_with_something_on_every_page(filled, tokens, edge, page):
    assert faults_of(page, tour.addresses_when_full(edge, tokens), faults_of_a_walk) == {}


def test_the_whole_sidebar_fits_a_window_of_768_px_or_more(page):
    sidebar = page.locator(".sidebar > div")
    for height in range(768, 1100, 30):
        page.set_viewport_size({"width": 1024, "height": height})
        assert sidebar.evaluate("one => one.scrollHeight") == height


def test_what_opens_over_a_page_keeps_no_focus_and_closes_on_escape(greenroom, page):
    greenroom.write("tools.yaml", "functions: {}\n")
    for address, opener, overlay in [
        ("/studio/policy", ".drawer-opener", "#drawer"),
        ("/studio/workspace?file=tools.yaml", ".workspace-menu summary", ".workspace-menu form"),
    ]:
        page.goto(address)
        page.locator(opener).press("Enter")
        page.keyboard.press("Tab")
        expect(page.locator(f"{overlay}:focus-within")).to_be_visible()
        for _ in range(3):
            page.keyboard.press("Tab")
        expect(page.locator(f"{overlay}:focus-within")).to_have_count(0)
        page.keyboard.press("Escape")
        expect(page.locator(overlay)).to_be_hidden()
        expect(page.locator(opener)).to_be_focused()


def test_each_fault_of_a_walk_is_noticed(browser):
    page = browser.new_page()
    page.set_content("""
      <a href="#main" onclick="main.focus(); return false">Skip to the page</a>
      <main id=main tabindex=-1 style="display: grid; justify-items: start">
        <p style="order: 3; overflow: auto; height: 9px" tabindex=-1>Tall</p>
        <button style="outline: none">Bare</button>
        <button style="position: fixed; top: -99px; left: 99px">Away</button>
        <button style="order: 2">Below</button>
        <textarea onkeydown="return false"></textarea>
        <button style="order: 4">Beyond</button>
      </main>""")
    assert [fault.partition(":")[0] for fault in faults_of_a_walk(page)] == [
        "cannot scroll",
        "no focus ring",
        "hidden with the focus",
        "goes backwards",
        "not reached",
        "keeps the focus",
    ]


def test_each_kind_of_fault_is_noticed(browser):
    page = browser.new_page()
    page.set_content("<input><canvas width=3000></canvas><button inert tabindex=2>Go</button>")
    too_wide, *others = page.evaluate(FAULTS)
    assert too_wide.endswith("px wide")
    assert [fault.partition(":")[0] for fault in others] == [
        "it has 0 h1",
        "it does not start with the skip link",
        "no name",
        "out of order",
        "takes no focus",
    ]
