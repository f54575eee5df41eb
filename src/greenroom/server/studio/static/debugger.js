// Steps through a job without loading the page again. Every control is also a plain link.

const SETTLE_MS = 120; // so that the steps which a held key passes are not looks at content
const MOVES = {
  j: "next",
  ArrowDown: "next",
  ArrowRight: "next",
  k: "prev",
  ArrowUp: "prev",
  ArrowLeft: "prev",
};
const CONTROLS = "a, button, input, select, textarea, summary";
const TYPED_IN = "input:not([type=checkbox], [type=radio]), select, textarea";
const UNANSWERED = '<p class="notice problem" role="alert">The edge did not answer. Try again.</p>';

const list = document.getElementById("steps");
const detail = document.getElementById("detail");
const follow = document.querySelector("#debugger [name=show]");
const jobToggle = document.getElementById("job-toggle");
const latestLook = new WeakMap();
let settling;

const currentRow = () => list.querySelector("[aria-current]");
const rowOf = (step) => list?.querySelector(`a[data-step="${step}"]`);

function addressOf(step) {
  const query = new URLSearchParams({ step });
  if (follow?.checked) query.set("show", "each");
  return `${location.pathname}?${query}`;
}

// A reply goes only into the slot that asked for it, and each selection makes a new slot,
// so a late reply cannot appear under another step.
async function look(slot, link) {
  if (latestLook.get(slot) === link && slot.ariaBusy) return;
  latestLook.set(slot, link);
  slot.ariaBusy = "true";
  const { status, html } = await fragmentOf(link);
  if (latestLook.get(slot) !== link) return;
  slot.ariaBusy = null;
  if (status === 200) {
    const wasRaw = slot.querySelector("[value=raw]")?.checked;
    slot.innerHTML = html;
    if (wasRaw) slot.querySelector("[value=raw]").checked = true;
  } else if (status === 401 || status === 403) {
    location.assign(link.href); // the whole page signs in again, or says what is lacking
  } else {
    slot.querySelector(".notice")?.remove();
    slot.insertAdjacentHTML("beforeend", status < 500 ? html : UNANSWERED);
  }
}

async function fragmentOf(link) {
  try {
    const response = await fetch(link.pathname.replace("/debug/", "/look/") + link.search);
    return { status: response.status, html: await response.text() };
  } catch {
    return { status: 503 };
  }
}

function showStep() {
  clearTimeout(settling);
  const link = detail.querySelector(".debug-closed [data-look]");
  if (link) look(link.closest("[data-slot]"), link);
}

function select(step) {
  const row = rowOf(step);
  if (!row) {
    location.assign(addressOf(step));
    return;
  }
  // Focus left on a row would make Enter select that row again.
  if (document.activeElement.closest("#steps, #detail")) detail.focus({ preventScroll: true });
  currentRow().tabIndex = -1;
  currentRow().ariaCurrent = null;
  row.tabIndex = 0;
  row.ariaCurrent = "step";
  detail.replaceChildren(row.nextElementSibling.content.cloneNode(true));
  row.scrollIntoView({ block: "nearest" });
  if (detail.getBoundingClientRect().top < 0) detail.scrollIntoView();
  history.replaceState(null, "", addressOf(step));
  clearTimeout(settling);
  if (follow?.checked) settling = setTimeout(showStep, SETTLE_MS);
}

function toggleJob() {
  const slot = document.getElementById("job-content");
  const opens = jobToggle.ariaExpanded !== "true";
  const link = new URL(`${location.pathname}?show=job`, location.href);
  jobToggle.ariaExpanded = String(opens);
  latestLook.delete(slot);
  slot.replaceChildren();
  if (opens) look(slot, link);
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-step], a[data-look], #job-toggle");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link === jobToggle) toggleJob();
  else if (link.dataset.step) select(link.dataset.step);
  else look(link.closest("[data-slot]"), link);
});

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey || target.matches(TYPED_IN))
    return;
  if (key === "Enter" && !target.closest(CONTROLS)) {
    showStep();
  } else if (MOVES[key] && !(key.startsWith("Arrow") && target.type === "radio")) {
    event.preventDefault();
    const neighbour = detail.querySelector(`header [rel=${MOVES[key]}]`);
    if (neighbour) select(neighbour.dataset.step);
  }
}

if (list) {
  document.addEventListener("keydown", onKey);
  for (const row of list.querySelectorAll("a:not([aria-current])")) row.tabIndex = -1;
  list.scrollTop = currentRow().offsetTop - list.clientHeight / 2;
  follow?.form.addEventListener("submit", (event) => event.preventDefault());
  follow?.addEventListener("change", () => {
    history.replaceState(null, "", addressOf(currentRow().dataset.step));
    clearTimeout(settling);
    if (follow.checked) showStep();
  });
}
