// One toolbar that moves to the message under the pointer or the focus. The server checks each action again.
import { post } from "./requests.js";
import { toast } from "./toasts.js";

const menu = document.getElementById("message-menu");
const list = document.getElementById("messages");

function moveTo({ target }) {
  const message = target.closest(".message[tabindex]");
  if (!message || message.contains(menu)) return;
  const own = message.dataset.author === `person-${document.body.dataset.person}`;
  for (const button of menu.querySelectorAll("[data-own]")) button.hidden = !own;
  message.append(menu);
}

const compose = (detail) => document.dispatchEvent(new CustomEvent("compose", { detail }));
const readSource = async (id) => (await fetch(`messages/${id}/source/`)).text();
const actions = {
  reply: (id, label) => compose({ id, label }),
  edit: async (id, label) => compose({ id, label, editing: true, text: await readSource(id) }),
  aside: (id) => location.assign(`messages/${id}/aside/`),
  async copy(id) {
    await navigator.clipboard.writeText(await readSource(id));
    toast(menu.dataset.copied);
  },
  async delete(id) {
    const { problem } = confirm(menu.dataset.confirm) ? await post(`messages/${id}/delete/`, {}) : {};
    if (problem) toast(problem, "error");
  },
};

menu.querySelector("[data-action=copy]").hidden = !navigator.clipboard;
list.addEventListener("pointerover", moveTo);
list.addEventListener("focusin", moveTo);
menu.addEventListener("click", ({ target }) => {
  const message = menu.parentElement;
  const label = `${message.querySelector("strong").textContent}: ${message.querySelector(".prose").textContent.slice(0, 120)}`;
  actions[target.closest("button")?.dataset.action]?.(message.id.slice(1), label);
});
