// Replies as they stream in, and what each worker is doing now.
const working = document.getElementById("working");
const drafts = new Map();

function paint(turn) {
  const element = working.querySelector(`[data-turn="${turn}"]`);
  const draft = drafts.get(turn);
  if (!element || !draft) return;
  element.querySelector(".text").textContent = draft.text;
  if (element.classList.contains("running")) {
    const words = working.dataset;
    element.querySelector(".activity").textContent = words[draft.activity] ?? `${words.using} ${draft.activity}: ${draft.subject}`;
  }
}

let shown;
export function showWorking(html) {
  if (html === shown) return; // Redrawing would take the Stop button from under a pointer.
  working.innerHTML = shown = html;
  for (const turn of drafts.keys()) paint(turn);
}

document.addEventListener("live:draft", ({ detail }) => {
  drafts.set(detail.turn, detail);
  paint(detail.turn);
});
document.addEventListener("live:delta", ({ detail }) => {
  const draft = drafts.get(detail.turn);
  if (draft) draft.text += detail.text;
  paint(detail.turn);
});
document.addEventListener("live:status", ({ detail }) => {
  if (!["running", "waiting"].includes(detail.state)) drafts.delete(detail.turn);
});
