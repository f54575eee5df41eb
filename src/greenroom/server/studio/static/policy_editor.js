// The rule editor. Counting and backtesting leave the page, and so the draft, where it is.

import { ask, endWork, fill, focusMistake, isWorking, paragraph, startWork } from "./policy.js";

const form = document.getElementById("rule-form");
const trial = document.getElementById("trial");
const typed = () => new URLSearchParams(new FormData(form));
const opened = "unsaved" in form.dataset ? null : `${typed()}`;
let tried = null;
let isLeaving = false;

const markOutdated = () =>
  trial.classList.toggle("outdated", tried !== null && tried !== `${typed()}`);

async function tryDraft(button) {
  const body = typed();
  tried = `${body}`;
  body.set("do", button.value);
  startWork(button);
  trial.ariaBusy = "true";
  const { reply, failure } = await ask(form.getAttribute("action"), { method: "POST", body });
  endWork();
  trial.ariaBusy = null;
  fill(reply);
  for (const control of form.querySelectorAll("[aria-describedby]")) {
    control.ariaInvalid = document.getElementById(`mistake-${control.name}`).firstElementChild
      ? "true"
      : null;
  }
  for (const notice of document.querySelectorAll("main > .notice.problem")) notice.remove();
  if (failure && !focusMistake())
    trial.replaceChildren(paragraph("policy-body policy-errors", failure));
  if (failure) tried = null;
  markOutdated();
}

form.addEventListener("submit", (event) => {
  isLeaving = !event.submitter?.dataset.busy;
  if (isLeaving) return;
  event.preventDefault();
  if (!isWorking()) tryDraft(event.submitter);
});

form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) form.requestSubmit(form.querySelector("[value=save]"));
  else if (event.target.name === "when") form.requestSubmit(form.querySelector("[value=count]"));
  else return;
  event.preventDefault();
});

form.addEventListener("input", markOutdated);
form.querySelector("[data-discard]").addEventListener("click", () => (isLeaving = true));
addEventListener("beforeunload", (event) => {
  if (!isLeaving && opened !== `${typed()}`) event.preventDefault();
});
