// Each Copy button copies the text before it. Without a clipboard, a click selects that text.

export function offerCopying() {
  const buttons = navigator.clipboard ? document.querySelectorAll("[data-copy][hidden]") : [];
  for (const button of buttons) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(button.previousElementSibling.textContent);
      button.textContent = "Copied";
    });
    button.addEventListener("blur", () => (button.textContent = "Copy"));
  }
}

offerCopying();
