// Keys for the catalog. Without this script its form works all the same.

const search = document.querySelector("input[name=search]");
const form = document.getElementById("catalog");
const rows = [...(form?.querySelectorAll("tbody tr") ?? [])];
const confirmTicked = document.getElementById("confirm-ticked");
const tickOf = (row) => row.querySelector("input");
const ticked = () => rows.filter((row) => tickOf(row).checked);

function showCount() {
  const count = ticked().length;
  confirmTicked.textContent = count ? `Confirm ${count} ticked` : "Confirm ticked";
  confirmTicked.disabled = !count;
}

function tick(row, isTicked) {
  tickOf(row).checked = isTicked;
  showCount();
}

function move(row, by) {
  const next = row ? rows[rows.indexOf(row) + by] : rows[0];
  next?.querySelector("input, a").focus();
}

function edit(key, row) {
  if (key === "c" && ticked().length) confirmTicked.click();
  else if (key === "c" && row) row.querySelector("button").click();
  else if (key === "x" && row) tick(row, !tickOf(row).checked);
  else if (/^[1-4]$/.test(key) && row) {
    row.querySelector("select").selectedIndex = key - 1;
    tick(row, true);
  } else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("[role=search]")) return;
  const row = event.target.closest("tbody tr");
  if (event.key === "/") search.focus();
  else if (event.key === "j" || event.key === "k") move(row, event.key === "j" ? 1 : -1);
  else if (!confirmTicked || !edit(event.key, row)) return;
  event.preventDefault();
});

if (confirmTicked) {
  const guesses = rows.filter((row) => "guess" in row.dataset);
  const tickGuesses = document.getElementById("tick-guesses");
  tickGuesses.hidden = !guesses.length;
  tickGuesses.addEventListener("click", () => {
    for (const row of guesses) tickOf(row).checked = true;
    showCount();
  });
  form.addEventListener("change", ({ target }) => {
    if (target.matches("select")) tickOf(target.closest("tr")).checked = true;
    showCount();
  });
  document.getElementById("catalog-keys").hidden = false;
  showCount();
}
