// Sends what is typed. The draft is kept until the server has it.
import { explain } from "./toasts.js";

const form = document.getElementById("composer");
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function start() {
  const box = form.elements.text;
  const refusal = document.getElementById("refusal");
  const saved = `draft:${document.body.dataset.person}:${form.action}`;
  let key = newKey();
  let sending = false;

  function fit() {
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }

  box.value ||= sessionStorage.getItem(saved) ?? "";
  fit();
  box.addEventListener("input", () => {
    key = newKey(); // Until the text changes, sending again makes no second message.
    refusal.textContent = "";
    fit();
    sessionStorage.setItem(saved, box.value);
  });
  box.addEventListener("keydown", (event) => {
    // Safari ends composition before this event, and shows that only in the key code.
    const composing = event.isComposing || event.keyCode === 229;
    if (event.key !== "Enter" || event.shiftKey || composing || event.defaultPrevented) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const text = box.value;
    if (sending || !text.trim()) return;
    const body = new FormData(form);
    body.set("key", key);
    sending = true;
    const reply = await fetch(form.action, { method: "POST", body, redirect: "error" }).catch(() => null);
    sending = false;
    if (!reply?.ok) {
      refusal.textContent = explain(reply?.headers.get("Content-Type"), await reply?.text());
      return;
    }
    if (box.value.startsWith(text)) box.value = box.value.slice(text.length); // Keep what was typed meanwhile.
    box.dispatchEvent(new Event("input"));
    if (document.getElementById("newer")) location.search = "";
    document.getElementById("chat").scrollTop = 0;
  });
}

if (form) start();
