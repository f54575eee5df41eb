// The rubric editor. Rows are sent in the order that they stand in.

const form = document.getElementById("case-form");
const checks = document.getElementById("case-checks");
const status = document.getElementById("case-status");
const blanks = document.getElementById("case-kinds").content;
const offeredBy = new WeakMap();
const setAside = new WeakMap(); // by row, the fields of the kinds that it had before
let added = 0;
let unsaved = "unsaved" in form.dataset;

function changed(what = "") {
  unsaved = true;
  form.querySelector("[data-discard]").hidden = false;
  status.textContent = `${what} Not saved yet.`;
}

const placeOf = (row) => [...checks.children].indexOf(row) + 1;
const fieldsOf = (row) => row.querySelector("[data-kind]");

function copyFor(key, original) {
  const copy = original.cloneNode(true);
  for (const control of copy.querySelectorAll("[name]")) {
    if (control.name === "row") control.value = key;
    else control.name = control.name.replace("new", key);
  }
  return copy;
}

function add(button) {
  const key = `new${++added}`;
  const row = copyFor(key, button.querySelector("template").content.firstElementChild);
  row.dataset.key = key;
  checks.append(row);
  row.querySelector("select").focus();
  if ("once" in button.dataset) {
    button.hidden = true;
    offeredBy.set(row, button);
  }
  changed(`Added check ${placeOf(row)}.`);
}

// The neighbour moves rather than the row, so that the focus stays where it is.
function move(row, up) {
  const neighbour = up ? row.previousElementSibling : row.nextElementSibling;
  if (!neighbour) return;
  row[up ? "after" : "before"](neighbour);
  row.scrollIntoView({ block: "nearest" });
  changed(`Moved to place ${placeOf(row)}.`);
}

function remove(row) {
  const neighbour = row.nextElementSibling ?? row.previousElementSibling;
  changed(`Removed check ${placeOf(row)}.`);
  row.remove();
  if (offeredBy.has(row)) offeredBy.get(row).hidden = false;
  (neighbour?.querySelector("select") ?? form.querySelector("[data-add]")).focus();
}

function showKind(row) {
  const old = fieldsOf(row);
  const kind = row.querySelector("select").value;
  if (old.dataset.kind === kind) return;
  const named = old.querySelector("input[list]")?.value;
  const earlier = { ...setAside.get(row), [old.dataset.kind]: old };
  setAside.set(row, earlier);
  old.replaceWith(
    earlier[kind] ?? copyFor(row.dataset.key, blanks.querySelector(`[data-kind="${kind}"]`)),
  );
  const input = fieldsOf(row).querySelector("input[list]");
  if (named && input && !input.value) {
    input.value = named;
    extend(input);
  }
}

// A list of functions always ends in an empty field.
function extend(input) {
  if (!input.parentElement.matches("[data-list]") || input.nextElementSibling || !input.value)
    return;
  input.after(Object.assign(input.cloneNode(), { value: "" }));
}

form.addEventListener("click", ({ target }) => {
  const button = target.closest("button, a");
  if (!button) return;
  const row = button.closest(".case-check");
  if ("discard" in button.dataset) unsaved = false;
  else if ("add" in button.dataset) add(button);
  else if (button.dataset.do === "remove") remove(row);
  else if (button.dataset.do) move(row, button.dataset.do === "up");
});

form.addEventListener("input", ({ target }) => {
  if (target.matches('[name$=".kind"]')) showKind(target.closest(".case-check"));
  else extend(target);
  changed();
});

form.addEventListener("keydown", (event) => {
  const row = event.target.closest(".case-check");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  else if (row && event.altKey && ["ArrowUp", "ArrowDown"].includes(event.key))
    move(row, event.key === "ArrowUp");
  else return;
  event.preventDefault();
});

form.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
// A browser may bring back a chosen kind when it returns to the page.
addEventListener("pageshow", () => [...checks.children].forEach(showKind));
form.querySelector("[aria-invalid]")?.focus();
