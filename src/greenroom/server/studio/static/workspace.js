// The workspace. Checking, saving and the inspector's tabs leave the editor's text where it is.

import { Editor } from "./workspace_editor.js";

const PAUSE = 350; // milliseconds without a key, before the text is checked
const byId = (id) => document.getElementById(id);
const form = byId("editor");
const editor = form && new Editor(form, byId("said"));
let saved = form && !("unsaved" in form.dataset) ? editor.area.defaultValue : null;
let timer;
let latestCheck = 0;
let latestTab = 0;
let isSaving = false;

const isUnsaved = () => Boolean(editor) && editor.area.value !== saved;

async function load(address, body) {
  try {
    const response = await fetch(address, body && { method: "POST", body });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return { page, ok: response.ok, isSignedOut: response.status === 401 };
  } catch {
    return { page: new Document(), ok: false };
  }
}

function take(page, ...ids) {
  for (const id of ids.filter((id) => page.getElementById(id))) {
    const { scrollTop } = byId(id);
    byId(id).replaceWith(page.getElementById(id));
    byId(id).scrollTop = id === "inspector" ? 0 : scrollTop;
  }
}

function sayState(text = isUnsaved() ? "Unsaved" : "") {
  if (byId("saved")) byId("saved").textContent = text;
}

function showProblems() {
  byId("problem-count").textContent = Number(byId("problems").dataset.count) || "";
  const messages = new Map();
  for (const item of byId("problems").querySelectorAll("li")) {
    const line = Number(item.dataset.line);
    const message = item.querySelector("p").textContent.replace(/\s+/g, " ").trim();
    const isOwn = item.dataset.file === form?.dataset.file;
    if (isOwn && !messages.has(line)) messages.set(line, message);
  }
  editor?.mark(messages);
}

async function check() {
  const number = ++latestCheck;
  const body = new URLSearchParams({ file: form.dataset.file, text: editor.area.value });
  const { page, ok } = await load("/studio/workspace/check", body);
  if (number !== latestCheck) return;
  if (!ok) return sayState("Unsaved, and could not be checked");
  take(page, "problems");
  showProblems();
}

function showNotices(page, isSignedOut) {
  for (const notice of document.querySelectorAll("main > .notice:is(.problem, .done)")) {
    notice.remove();
  }
  if (!isSignedOut) byId("standing").before(...page.querySelectorAll("main > .notice.problem"));
}

async function save() {
  const text = editor.area.value;
  const address = new URL(location.href);
  address.pathname = "/studio/workspace";
  address.searchParams.set("file", form.dataset.file);
  isSaving = true;
  sayState("Saving…");
  const { page, ok, isSignedOut } = await load(address, new URLSearchParams(new FormData(form)));
  isSaving = false;
  showNotices(page, isSignedOut);
  // If the file changed again at once, the old version makes the next save show that.
  if (page.querySelector("#editor textarea")?.value === text) take(page, "version", "conflict");
  if (!ok) return sayState(isSignedOut ? "Not saved: sign in again in another tab" : "Not saved");
  saved = text;
  take(page, "standing", "tree", "file-note", "file-actions", "inspector");
  showProblems();
  sayState(isUnsaved() ? "Unsaved" : "Saved");
  if (isUnsaved()) check();
}

async function inspect(address) {
  const number = ++latestTab;
  const focused = document.activeElement.id;
  byId("inspector").ariaBusy = "true";
  const { page } = await load(address);
  if (number !== latestTab) return;
  if (!page.getElementById("inspector")) return location.assign(address);
  if (isUnsaved()) page.getElementById("problems").replaceWith(byId("problems"));
  take(page, "inspector", "tree");
  history.replaceState(null, "", address);
  byId(focused)?.focus();
  showProblems();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#inspector a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const asked = new URL(link.href).searchParams;
  const isOpen = editor && asked.get("file") === form.dataset.file;
  if (link.id.startsWith("tab-")) inspect(link.href);
  else if (isOpen) editor.goTo(Number(asked.get("line")) || 1);
  else return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  if (event.target.id === "flow-form") {
    inspect(`/studio/workspace?${new URLSearchParams(new FormData(event.target))}`);
  } else if (event.target !== form) return;
  else if (!isSaving) save();
  event.preventDefault();
});

if (editor && !editor.area.readOnly) {
  form.querySelector("[value=check]").hidden = true;
  editor.area.addEventListener("input", () => {
    sayState();
    clearTimeout(timer);
    timer = setTimeout(check, PAUSE);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
  sayState();
}
const menu = document.querySelector(".workspace-menu");
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !menu?.open) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
showProblems();
byId("tree").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
if (form?.dataset.line) editor.goTo(Number(form.dataset.line));
