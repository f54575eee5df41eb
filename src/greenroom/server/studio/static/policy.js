// What the Policy pages share: saying that long work runs, and putting its reply in place.

const progress = document.getElementById("progress");
let ticking;

export const isWorking = () => ticking !== undefined;

export function startWork(button) {
  const started = Date.now();
  const seconds = Object.assign(document.createElement("span"), { ariaHidden: "true" });
  button.ariaBusy = "true";
  progress.replaceChildren(button.dataset.busy, seconds);
  progress.classList.add("policy-busy");
  ticking = setInterval(
    () => (seconds.textContent = `${Math.round((Date.now() - started) / 1000)} s`),
    1000,
  );
}

export function endWork() {
  ticking = clearInterval(ticking);
  progress.replaceChildren();
  progress.classList.remove("policy-busy");
  for (const button of document.querySelectorAll("[data-busy]")) button.ariaBusy = null;
}

// The reply as a document, or what went wrong in words.
export async function ask(address, options) {
  try {
    const response = await fetch(address, options);
    const reply = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) return { reply };
    if (response.status === 401)
      return { reply, failure: "Your session has ended. Sign in again in another tab." };
    const said = [...reply.querySelectorAll(".notice.problem")].map((notice) =>
      notice.textContent.trim(),
    );
    return { reply, failure: said.join(". ") || "The edge could not answer. Try again." };
  } catch {
    return { reply: new Document(), failure: "The edge did not answer. Try again." };
  }
}

// Each slot takes what the reply's element with its id holds. Returns the slots that got nothing.
export function fill(reply) {
  return [...document.querySelectorAll("[data-slot]")].filter((slot) => {
    const found = reply.getElementById(slot.id);
    if (found) slot.replaceChildren(...found.childNodes);
    return !found;
  });
}

export const paragraph = (className, textContent) =>
  Object.assign(document.createElement("p"), { className, textContent });

export function focusMistake() {
  const field = document.querySelector(".policy-mistake > *")?.closest(".field, .policy-across");
  const fold = field?.closest("details");
  if (fold) fold.open = true;
  field?.querySelector("input, select, textarea").focus();
  return Boolean(field);
}

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || !event.submitter?.dataset.busy) return;
  if (isWorking()) event.preventDefault();
  else startWork(event.submitter);
});
addEventListener("pageshow", ({ persisted }) => persisted && endWork());
focusMistake();
