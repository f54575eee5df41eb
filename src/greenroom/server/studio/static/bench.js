// Sends the bench's forms and follows its job without loading the page again, so what was typed
// stays. It polls the job's shape, and asks for the page, which is a look at content, only when the
// stage changes.

import "./schema_form.js";
import { offerCopying } from "./suggestion.js";

const PAUSES_MS = { running: 400, waiting: 2000 };
const RETRY_MS = 3000;
const SILENT = "The edge did not answer.";

const run = document.getElementById("run");
const announced = document.getElementById("announced");
let timer;
let turn = 0; // a reply to an earlier request is dropped

const problemOf = (textContent) =>
  Object.assign(document.createElement("p"), {
    className: "notice problem",
    role: "alert",
    textContent,
  });

async function ask(address, options) {
  try {
    const response = await fetch(address, options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return {
      page,
      status: response.status,
      url: response.url,
      ok: response.ok,
      redirected: response.redirected,
    };
  } catch {
    return { page: new Document(), status: 503 };
  }
}

function problemsIn({ page, status }) {
  if (status === 401) return [problemOf("Your session has ended. Sign in again in another tab.")];
  const said = [...page.querySelectorAll("main > .notice.problem")];
  return said.length ? said : [problemOf(SILENT)];
}

function say(notices, within) {
  for (const old of document.querySelectorAll("main .notice.problem, main .notice.done"))
    old.remove();
  within.prepend(...notices);
}

const offersRule = (card) => card.querySelector(".suggestion") !== null;

function showPage(page) {
  const fresh = page.getElementById("run");
  const focused = document.activeElement;
  const hadFocus = run.contains(focused);
  for (const card of fresh.querySelectorAll(".inbox-card")) {
    const shown = document.getElementById(card.id); // someone may be typing in it
    if (shown && offersRule(shown) === offersRule(card)) card.replaceWith(shown);
  }
  run.replaceChildren(...fresh.childNodes);
  Object.assign(run.dataset, fresh.dataset);
  offerCopying();
  if (hadFocus)
    (focused.isConnected ? focused : document.getElementById("result")).focus({
      preventScroll: true,
    });
  const link = '.sidebar a[href="/studio/inbox"]';
  document.querySelector(link).replaceChildren(...page.querySelector(link).childNodes);
  announced.textContent = `The job is ${document.getElementById("standing").dataset.status}.`;
}

function showShape(page) {
  for (const id of ["standing", "trace"]) {
    const [old, fresh] = [document, page].map((one) => one.getElementById(id));
    if (old.isEqualNode(fresh)) continue;
    const step = old.contains(document.activeElement) && document.activeElement.dataset.step;
    old.replaceWith(fresh);
    if (step) fresh.querySelector(`[data-step="${step}"]`)?.focus({ preventScroll: true });
  }
}

function follow(pause) {
  clearTimeout(timer);
  if (!run.dataset.job || run.dataset.stage === "ended") return;
  timer = setTimeout(poll, pause ?? PAUSES_MS[document.getElementById("standing").dataset.status]);
}

async function poll() {
  if (document.hidden) return;
  const mine = ++turn;
  const job = encodeURIComponent(run.dataset.job);
  let reply = await ask(`/studio/bench/progress/${job}`);
  const isNews = reply.ok && reply.page.getElementById("run").dataset.stage !== run.dataset.stage;
  if (isNews) reply = await ask(run.dataset.address);
  if (mine !== turn) return;
  run.querySelector(".bench-lost")?.remove();
  if (!reply.page.getElementById("standing")) {
    const [notice] = problemsIn(reply);
    notice.classList.add("bench-lost");
    run.prepend(notice);
    if (reply.status !== 404) follow(RETRY_MS);
    return;
  }
  (isNews ? showPage : showShape)(reply.page);
  follow();
}

async function send(form) {
  turn += 1;
  clearTimeout(timer);
  form.ariaBusy = "true";
  const reply = await ask(form.getAttribute("action"), {
    method: "POST",
    body: new URLSearchParams(new FormData(form)),
  });
  form.ariaBusy = null;
  turn += 1;
  if (reply.redirected && reply.page.getElementById("standing")) {
    if (reply.url !== location.href) history.pushState(null, "", reply.url);
    showPage(reply.page);
    say(reply.page.querySelectorAll("main > .notice"), run);
    run.firstElementChild.scrollIntoView({ block: "nearest" });
  } else {
    form.querySelector("[name=confirm]")?.select();
    // After a conflict the next poll takes the form away, so the message stands outside it.
    const within = reply.status === 409 ? run.parentElement : (form.closest("footer") ?? form);
    say(problemsIn(reply), within);
    within.firstElementChild.scrollIntoView({ block: "nearest" });
  }
  follow(reply.status === 409 ? 0 : undefined);
}

async function fillIn(picker) {
  const { form, value: recording } = picker;
  const reply = await ask(
    `/studio/bench?${new URLSearchParams({ name: form.elements.name.value, recording })}`,
  );
  if (picker.value !== recording) return;
  say(reply.ok ? [] : problemsIn(reply), form);
  for (const part of reply.ok ? [".typed", "#history"] : []) {
    const fresh = reply.page.querySelector(`.bench-input ${part}`);
    if (fresh) form.querySelector(part).replaceWith(fresh);
  }
}

document
  .querySelector("[data-fills]")
  ?.addEventListener("change", ({ target }) => target.value && fillIn(target));
document.querySelector("main").addEventListener("submit", (event) => {
  if ("leaves" in event.target.dataset) return;
  event.preventDefault();
  if (!event.target.ariaBusy) send(event.target);
});
document.addEventListener("visibilitychange", () => document.hidden || follow(0));
const shown = () => new URLSearchParams(location.search).get("job") ?? undefined;
addEventListener("popstate", () => shown() === run.dataset.job || location.reload());
follow();
