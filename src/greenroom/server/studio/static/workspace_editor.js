// A plain text area with numbered lines. Tab is left alone, so it never traps the keyboard.

export class Editor {
  #marks = new Map();

  constructor(form, said) {
    this.area = form.querySelector("textarea");
    this.gutter = form.querySelector(".workspace-gutter");
    this.said = said;
    this.area.addEventListener("input", () => this.#fit());
    this.area.addEventListener("keydown", (event) => this.#press(event));
    for (const type of ["keyup", "click"]) this.area.addEventListener(type, () => this.#say());
  }

  get line() {
    return this.area.value.slice(0, this.area.selectionStart).split("\n").length;
  }

  // Takes each line's message, by its number. Number 0 is for the whole file.
  mark(messages) {
    this.#marks = messages;
    for (const number of this.gutter.querySelectorAll(".mistaken")) {
      number.classList.remove("mistaken");
      number.removeAttribute("title");
    }
    for (const [line, message] of messages) {
      const number = this.#number(line);
      number?.classList.add("mistaken");
      number?.setAttribute("title", message);
    }
    this.area.ariaInvalid = messages.size ? "true" : null;
    this.#say();
  }

  goTo(line) {
    const before = this.area.value.split("\n").slice(0, line - 1);
    const start = before.reduce((length, text) => length + text.length + 1, 0);
    this.gutter.querySelector(".chosen")?.classList.remove("chosen");
    this.area.setSelectionRange(start, start);
    this.area.focus({ preventScroll: true });
    const number = this.#number(line);
    if (!number) return;
    number.classList.add("chosen");
    const frame = this.gutter.parentElement;
    frame.scrollTo(0, number.offsetTop - frame.clientHeight / 3);
    frame.scrollIntoView({ block: "nearest" });
    this.#say();
  }

  #number(line) {
    return this.gutter.children[Math.min(line, this.gutter.children.length) - 1];
  }

  #say() {
    const line = this.#marks.has(this.line) ? this.line : [...this.#marks.keys()][0];
    const where = line ? `Line ${line}: ` : "";
    const text = line === undefined ? "" : where + this.#marks.get(line);
    if (this.said.textContent !== text) this.said.textContent = text;
  }

  // The area is as large as its text, and scrolls with the numbers in one frame.
  #fit() {
    const lines = this.area.value.split("\n");
    const { gutter } = this;
    this.area.rows = lines.length + 1;
    this.area.cols = lines.reduce((most, line) => Math.max(most, line.length), 0) + 4;
    this.area.scrollTo(0, 0);
    gutter.querySelector(".chosen")?.classList.remove("chosen");
    for (let count = gutter.children.length; count > lines.length; count--) {
      gutter.lastElementChild.remove();
    }
    for (let count = gutter.children.length; count < lines.length; count++) {
      gutter.append(Object.assign(document.createElement("span"), { textContent: count + 1 }));
    }
  }

  #press(event) {
    const { area } = this;
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
    if (event.key === "F8") {
      const lines = [...this.#marks.keys()].filter(Boolean).sort((a, b) => a - b);
      if (lines.length) this.goTo(lines.find((line) => line > this.line) ?? lines[0]);
      event.preventDefault();
    } else if (event.key === "Enter" && isPlain && !area.readOnly) {
      const typed = area.value.slice(0, area.selectionStart).split("\n").at(-1);
      const indent = typed.match(/^[ \t]*/)[0];
      // Unlike setRangeText, this can be undone.
      const isDone = indent && document.execCommand("insertText", false, `\n${indent}`);
      if (isDone) event.preventDefault();
    }
  }
}
