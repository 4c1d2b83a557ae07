// The files that will go with the next message: chosen, pasted or dropped.
export function collectFiles(form, refuse) {
  const chips = document.getElementById("chosen-files");
  const chooser = form.querySelector("[type=file]");
  let files = [];

  function set(next) {
    files = next;
    chips.replaceChildren(
      ...files.map((file) => {
        const chip = Object.assign(document.createElement("button"), { type: "button", className: "small" });
        Object.assign(chip, { textContent: `${file.name} ×`, title: form.dataset.remove });
        chip.onclick = () => set(files.filter((other) => other !== file));
        return chip;
      }),
    );
  }

  function add(event, incoming) {
    if (!incoming.length) return;
    event.preventDefault();
    refuse("");
    for (const file of incoming) {
      const total = files.reduce((sum, each) => sum + each.size, file.size + 2 ** 20); // With room for the text.
      if (file.size > form.dataset.maxFile) refuse(`${file.name} ${form.dataset.fileTooLarge}`);
      else if (total > form.dataset.maxRequest) refuse(form.dataset.filesTooLarge);
      else set([...files, file]);
    }
  }

  document.getElementById("attach").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", (event) => {
    add(event, [...chooser.files]);
    chooser.value = "";
  });
  // Text copied from a document often comes with a picture of itself.
  form.addEventListener("paste", (event) => event.clipboardData.getData("text/plain") || add(event, [...event.clipboardData.files]));
  document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  document.addEventListener("drop", (event) => add(event, [...event.dataTransfer.files]));
  return { get: () => files, set };
}
