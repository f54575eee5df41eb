// Puts the chosen files into the form, byte for byte.

const form = document.querySelector("form[data-upload]");
const sent = Object.assign(document.createElement("div"), { hidden: true });
form.append(sent);

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(";base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

function hidden(name, value) {
  return Object.assign(document.createElement("input"), { type: "hidden", name, value });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const chooser = form.querySelector("input[type=file]");
  const fields = [];
  try {
    for (const file of chooser.files) {
      fields.push(hidden("name", file.name), hidden("data", await base64(file)));
    }
  } catch {
    chooser.value = "";
    chooser.reportValidity();
    return;
  }
  sent.replaceChildren(...fields);
  form.submit();
});
