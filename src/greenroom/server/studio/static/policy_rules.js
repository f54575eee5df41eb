// The Rules page stands at once, and its counts follow.

import { ask, fill, paragraph } from "./policy.js";

const total = document.getElementById("load");
const again = document.getElementById("count-again");
const waiting = new Map(
  [...document.querySelectorAll("[data-slot]")].map((slot) => [slot, slot.cloneNode(true)]),
);
let isCounting = false;

async function count(address) {
  if (isCounting) return;
  isCounting = true;
  for (const [slot, was] of waiting) slot.replaceChildren(...was.cloneNode(true).childNodes);
  const { reply, failure } = await ask(address);
  const isCounted = reply.getElementById("load")?.dataset.counted;
  for (const slot of fill(reply)) {
    slot.replaceChildren(
      ...("load" in slot.dataset
        ? [paragraph("faint", isCounted ? "No asks" : "Not measured")]
        : []),
    );
  }
  if (failure)
    total.replaceChildren(paragraph("value unknown", "Not measured"), paragraph("muted", failure));
  again.hidden = isCounting = false;
}

again.addEventListener("click", () => count(`${total.dataset.from}&fresh=true`));
count(total.dataset.from);

// A save is told once: the address that stays is one to share.
const dismiss = document.querySelector("[data-dismiss]");
if (dismiss) {
  history.replaceState(null, "", dismiss.href);
  dismiss.addEventListener("click", (event) => {
    event.preventDefault();
    dismiss.parentElement.remove();
  });
  const touched = document.querySelector(".touched");
  (touched?.querySelector("[autofocus]") ?? touched)?.focus();
}
