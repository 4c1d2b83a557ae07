// Sends what is typed, in order. What the server refuses comes back into the box.
import { collectFiles } from "./files.js";
import { isComposing, post } from "./requests.js";
import { suggestIn } from "./suggestions.js";

const form = document.getElementById("composer");
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function start() {
  const box = form.elements.text;
  const [refusal, preview, bar] = ["refusal", "preview", "subject"].map((id) => document.getElementById(id));
  const refuse = (problem) => (refusal.textContent = problem);
  const files = collectFiles(form, refuse);
  const saved = `draft:${document.body.dataset.person}:${form.action}`;
  const outbox = [];
  let subject = null; // The message that is being answered or edited.
  let key = newKey();
  let previewTimer, previewRequest;

  function write(text) {
    box.value = text;
    box.dispatchEvent(new Event("input"));
  }

  function setSubject(next) {
    if (subject?.editing) write(subject.draft);
    subject = next?.editing ? { ...next, draft: box.value } : next;
    bar.hidden = !subject;
    bar.firstChild.textContent = subject ? `${form.dataset[subject.editing ? "editing" : "replying"]} ${subject.label}` : "";
    write(subject?.editing ? subject.text : box.value);
    box.focus();
  }

  async function showPreview() {
    previewRequest = new AbortController();
    const { text } = await post("preview/", { text: box.value, reply_to: subject?.id ?? "" }, previewRequest.signal);
    if (text) preview.innerHTML = text;
  }

  async function sendAll() {
    while (outbox.length) {
      const { subject: about, ...fields } = outbox[0];
      const url = about?.editing ? `messages/${about.id}/edit/` : form.action;
      const { problem } = await post(url, { ...fields, reply_to: about?.id ?? "" });
      if (problem) return takeBack(problem);
      outbox.shift();
    }
    if (document.getElementById("newer")) location.search = "";
  }

  function takeBack(problem) {
    const unsent = outbox.splice(0);
    const [first] = unsent;
    const editing = first.subject?.editing;
    setSubject(null);
    write([...unsent.slice(editing ? 1 : 0).map((each) => each.text), box.value].filter(Boolean).join("\n"));
    setSubject(editing ? { ...first.subject, text: first.text } : first.subject);
    files.set([...unsent.flatMap((each) => each.files), ...files.get()]);
    if (box.value === first.text) key = first.key; // If it did arrive, sending it again makes no second message.
    refuse(problem);
  }

  suggestIn(box);
  box.addEventListener("input", () => {
    key = newKey();
    refuse("");
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
    clearTimeout(previewTimer);
    previewRequest?.abort();
    if (box.value.trim() && !subject?.editing) previewTimer = setTimeout(showPreview, 200);
    else preview.replaceChildren();
    if (!subject?.editing) sessionStorage.setItem(saved, box.value.slice(0, 10 ** 6));
  });
  box.addEventListener("keydown", (event) => {
    if (isComposing(event) || event.defaultPrevented) return;
    if (event.key === "Escape") setSubject(null);
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (!box.value.trim() && !files.get().length) return;
    if ([...box.value].length > form.dataset.maxCharacters) return refuse(form.dataset.tooLong);
    const waiting = outbox.push({ text: box.value, key, subject, files: subject?.editing ? [] : files.get() });
    if (!subject?.editing) {
      files.set([]);
      write("");
      document.getElementById("chat").scrollTop = 0;
    }
    setSubject(null);
    if (waiting === 1) sendAll();
  });
  bar.querySelector("button").addEventListener("click", () => setSubject(null));
  document.addEventListener("compose", ({ detail }) => setSubject(detail));
  window.addEventListener("pagehide", () => {
    if (outbox.length) sessionStorage.setItem(saved, [...outbox.map((each) => each.text), box.value].join("\n").trim());
  });
  write(box.value || (sessionStorage.getItem(saved) ?? ""));
}

if (form) start();
