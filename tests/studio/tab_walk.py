"""Presses Tab through a page, and says what someone without a mouse would miss."""

WATCH = """() => {
  const scope = document.querySelector("main");
  const all = (selector, within = scope) => [...within.querySelectorAll(selector)];
  const CONTROLS = "a[href], button, input, select, textarea, summary, [tabindex]";
  const isStop = (one) => one.checkVisibility() && one.tabIndex >= 0 && !one.matches(":disabled");
  const walk = { faults: [], reached: new Set(), isOver: false };
  const complain = (what, one) => walk.faults.push(`${what}: ${one.outerHTML.slice(0, 120)}`);
  // A group of radio buttons is one stop.
  const stopOf = (one) => (one.type === "radio" ? one.name : one);
  const stops = all(CONTROLS).filter(isStop);

  const scrolls = (one) => {
    const { overflowX, overflowY } = getComputedStyle(one);
    const may = (overflow) => overflow === "auto" || overflow === "scroll";
    const isWider = may(overflowX) && one.scrollWidth > one.clientWidth;
    return isWider || (may(overflowY) && one.scrollHeight > one.clientHeight);
  };
  // Chromium stops at such a region by itself; Safari does not.
  for (const region of all("*").filter(scrolls)) {
    if (!isStop(region) && !all(CONTROLS, region).some(isStop)) complain("cannot scroll", region);
  }

  const hasRing = (one) => {
    const { outlineStyle, opacity } = getComputedStyle(one);
    return outlineStyle !== "none" && opacity !== "0" && one.getBoundingClientRect().width > 1;
  };
  const isInSight = (one) =>
    [...one.getClientRects()].some(({ left, top, right, bottom }) => {
      const x = Math.max(left, 0) + Math.min((right - left) / 2, 100);
      const y = (Math.max(top, 0) + Math.min(bottom, innerHeight, Math.max(top, 0) + 100)) / 2;
      // Between the letters of a drawing's link, the point is on the drawing.
      return (one.ownerSVGElement ?? one).contains(document.elementFromPoint(x, y));
    });
  let last;
  addEventListener("keyup", () => {
    const one = document.activeElement;
    walk.isOver ||= !scope.contains(one);
    if (walk.isOver || walk.reached.has(stopOf(one))) return;
    walk.reached.add(stopOf(one));
    const ringed = [one, one.parentElement].find(hasRing);
    if (!ringed) complain("no focus ring", one);
    else if (!isInSight(ringed)) complain("hidden with the focus", one);
    const [from, to] = [last ?? one, one].map((stop) => stop.getBoundingClientRect());
    if (to.bottom <= from.top && to.left <= from.left) complain("goes backwards", one);
    last = one;
  });
  walk.end = () => {
    const missed = stops.find((one) => !walk.reached.has(stopOf(one)));
    if (missed) complain("not reached", missed);
    if (!walk.isOver) complain("keeps the focus", document.activeElement);
    return walk.faults;
  };
  window.walk = walk;
  return new Set(stops.map(stopOf)).size;
}"""
_SPARE_PRESSES = 8  # a date has a stop for each of its parts


def faults_of_a_walk(page):
    """From the skip link to the end of the page."""
    page.locator(".policy-busy").first.wait_for(state="detached")  # its counts bring links
    page.get_by_role("link", name="Skip to the page").press("Enter")
    stops = page.evaluate(WATCH)
    for _ in range(stops):
        page.keyboard.press("Tab")
    for _ in range(_SPARE_PRESSES):
        if page.evaluate("walk.isOver || !document.hasFocus()"):
            break
        page.keyboard.press("Tab")
    return page.evaluate("walk.end()")
