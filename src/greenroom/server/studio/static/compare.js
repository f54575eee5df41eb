// Follows a running comparison, and loads its report once it has one.

const PAUSE_MS = 700;

async function follow() {
  try {
    const response = await fetch(location.pathname);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("compare-progress");
    if (!fresh && response.status < 500) return location.reload();
    const shown = document.getElementById("compare-progress");
    if (fresh && !shown.isEqualNode(fresh)) shown.replaceChildren(...fresh.childNodes);
  } catch {
    // The edge may be restarting.
  }
  setTimeout(follow, PAUSE_MS);
}

setTimeout(follow, PAUSE_MS / 2);
