// Enter confirms, unless a control has the focus: then it does what that control does.

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.repeat) return;
  if (event.target.closest("a, button, input, select, textarea")) return;
  document.getElementById("confirm").click();
});
