// The chat drawer: each sentence goes to the Draft page, and the plan in its reply is shown here.

import { ask, paragraph } from "./policy.js";

const KEPT = "greenroom-sentence";
const MOST_CHARACTERS = 500;
const drawer = document.getElementById("drawer");
const opener = document.querySelector(".drawer-opener");
const log = drawer.querySelector(".drawer-log");
const form = drawer.querySelector(".drawer-form");
const field = form.elements.sentence;
const button = form.querySelector("button");

function showLength() {
  const length = [...field.value.trim()].length;
  const hint = form.querySelector("[data-hint]");
  hint.textContent = `Enter sends. ${length} of ${MOST_CHARACTERS} characters`;
  hint.classList.toggle("drawer-over", length > MOST_CHARACTERS);
}

function keep() {
  sessionStorage.setItem(KEPT, field.value);
  showLength();
}

async function open() {
  drawer.show();
  opener.ariaExpanded = "true";
  field.focus();
  const { reply } = await ask(opener.href);
  const link = Object.assign(document.createElement("a"), { href: opener.href });
  link.textContent = "Choose the model";
  const said = reply.getElementById("draft-model")?.childNodes ?? [];
  log.querySelector("[data-model]").replaceChildren(...said, " ", link);
}

function waiting() {
  const seconds = Object.assign(document.createElement("span"), { ariaHidden: "true" });
  const line = paragraph("policy-busy muted", `${button.dataset.busy} `);
  const started = Date.now();
  const ticking = setInterval(() => {
    seconds.textContent = `${Math.round((Date.now() - started) / 1000)} s`;
    if (!line.isConnected) clearInterval(ticking);
  }, 1000);
  line.append(seconds);
  return line;
}

async function send() {
  const sentence = field.value;
  const said = Object.assign(paragraph("drawer-said", sentence), { dir: "auto" });
  const line = waiting();
  button.disabled = true;
  log.append(said, line);
  line.scrollIntoView({ block: "nearest" });
  const body = new URLSearchParams({ sentence });
  const { reply, failure } = await ask(form.action, { method: "POST", body });
  const plan = reply.getElementById("drafted");
  const problems = [...reply.querySelectorAll(".notice.problem")];
  plan?.removeAttribute("id");
  if (plan) line.replaceWith(plan);
  else line.replaceWith(...(problems.length ? problems : [paragraph("notice problem", failure)]));
  if (plan && field.value === sentence) field.value = ""; // a refused one stays, to be reworded
  keep();
  button.disabled = false;
  said.scrollIntoView({ block: "start" });
  if (document.activeElement === document.body) field.focus();
}

opener.addEventListener("click", (event) => {
  event.preventDefault();
  open();
});
drawer.addEventListener("close", () => {
  opener.ariaExpanded = "false";
  opener.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && drawer.open) drawer.close();
  if (event.altKey && (event.key === "/" || event.code === "Slash")) {
    event.preventDefault();
    open();
  }
});
field.addEventListener("input", keep);
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!button.disabled && field.value.trim()) send();
});
field.value = sessionStorage.getItem(KEPT) ?? "";
showLength();
