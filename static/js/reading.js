// Tells the server how far this person has read, while the page is in sight.
import { post } from "./requests.js";

const list = document.getElementById("messages");
let reported = Number(list.dataset.read);
let timer;

function report() {
  const seq = Number(list.lastElementChild?.dataset.seq);
  if (!(seq > reported) || document.hidden || !document.hasFocus()) return;
  reported = seq;
  post("read/", { seq });
}

const firstNew = [...list.children].find((message) => Number(message.dataset.seq) > reported);
if (reported && firstNew) firstNew.dataset.new = list.dataset.newLabel;
report();
window.addEventListener("focus", report);
document.addEventListener("live:update", () => (timer ??= setTimeout(() => report((timer = null)), 400)));
