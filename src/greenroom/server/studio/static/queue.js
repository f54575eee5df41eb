// The review queue's keys. Each does what a link or button on the page does.

const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };
const rows = [...document.querySelectorAll(".queue-ranking ol a")];
const shown = rows.findIndex((row) => row.hasAttribute("aria-current"));
let place = shown;
// While the next page loads, the buttons are still those of the job that is being left.
let isLeaving = false;

function move(step) {
  const next = Math.min(Math.max(place + step, 0), rows.length - 1);
  if (next === place) return;
  rows[place]?.removeAttribute("aria-current");
  rows[next].setAttribute("aria-current", "true");
  place = next;
  isLeaving = true;
  location.replace(rows[next].href);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, select, textarea")) return;
  if (Object.hasOwn(STEPS, event.key) && rows.length) {
    event.preventDefault();
    move(STEPS[event.key]);
  } else if (!event.repeat && !isLeaving) {
    const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    isLeaving = Boolean(control);
    control?.click();
  }
});

addEventListener("pageshow", (event) => {
  if (event.persisted) isLeaving = false;
});

if (shown >= 0) {
  const list = rows[shown].closest("ol");
  list.scrollTop = rows[shown].offsetTop - list.offsetTop - list.clientHeight / 2;
}
