// Completes @handles and /commands in the composer.
import { isComposing } from "./requests.js";

export function suggestIn(box) {
  const list = document.getElementById("suggestions");
  const all = JSON.parse(document.getElementById("suggestion-data").textContent);
  let typed = "";
  let active = 0;

  function select(index) {
    active = (index + list.children.length) % list.children.length;
    for (const [place, option] of [...list.children].entries()) option.ariaSelected = place === active;
    box.setAttribute("aria-activedescendant", list.hidden ? "" : `suggestion-${active}`);
  }

  function show() {
    typed = box.value.slice(0, box.selectionStart).match(/(?<![A-Za-z0-9])@[\w-]*$|^\/[a-z]*$/i)?.[0] ?? "";
    const start = typed.toLowerCase();
    const fits = ({ text, about }) => text.startsWith(start) || (text[0] === "@" && `@${about.toLowerCase()}`.startsWith(start));
    const found = typed && !all.some(({ text }) => text === start) ? all.filter(fits).slice(0, 8) : [];
    list.replaceChildren(
      ...found.map(({ text, about }, index) => {
        const option = Object.assign(document.createElement("li"), { role: "option", id: `suggestion-${index}` });
        option.append(Object.assign(document.createElement("strong"), { textContent: text }), ` ${about}`);
        return option;
      }),
    );
    list.hidden = !found.length;
    select(0);
  }

  function accept(option) {
    box.setRangeText(`${option.firstChild.textContent} `, box.selectionStart - typed.length, box.selectionStart, "end");
    box.dispatchEvent(new Event("input"));
  }

  box.addEventListener("input", show);
  box.addEventListener("click", show);
  box.addEventListener("blur", () => (list.hidden = true));
  box.addEventListener("keydown", (event) => {
    if (list.hidden || isComposing(event)) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") select(active + (event.key === "ArrowUp" ? -1 : 1));
    else if (event.key === "Enter" || event.key === "Tab") accept(list.children[active]);
    else if (event.key === "Escape") list.hidden = true;
    else return void (list.hidden ||= event.key.startsWith("Arrow"));
    event.preventDefault();
  });
  list.addEventListener("pointerdown", (event) => {
    event.preventDefault(); // The box keeps the focus.
    const option = event.target.closest("li");
    if (option) accept(option);
  });
}
