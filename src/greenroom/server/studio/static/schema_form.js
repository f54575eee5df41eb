// Ctrl or ⌘ + Enter sends the form of a schema's fields, where Enter alone makes a new line.

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !event.target.closest(".typed"))
    return;
  event.preventDefault();
  event.target.closest("form").requestSubmit();
});
