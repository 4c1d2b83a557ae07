// Keeps the list of messages equal to what a fresh load would show.
import "./composer.js";
import "./message-menu.js";
import "./reading.js";
import { showWorking } from "./drafts.js";
import { position } from "./live.js";
import { formats, localiseTimes } from "./times.js";

const chat = document.getElementById("chat");
const list = document.getElementById("messages");
const seqOf = (element) => Number(element.dataset.seq);
const FOLLOW_ON_MS = 5 * 60 * 1000;
Object.assign(position, { channel: chat.dataset.channel, after: chat.dataset.rev });

// Day headings, and no repeated name on one author's run of messages.
function decorate() {
  let before;
  for (const message of list.querySelectorAll(".message")) {
    const time = new Date(message.dataset.time);
    const newDay = before?.time.toDateString() !== time.toDateString();
    if (newDay) message.dataset.day = formats.day.format(time);
    else delete message.dataset.day;
    const sameAuthor = message.dataset.author && before?.author === message.dataset.author;
    message.classList.toggle("follows", Boolean(!newDay && sameAuthor && time - before.time < FOLLOW_ON_MS));
    before = { time, author: message.dataset.author };
  }
}

function place(message) {
  const known = document.getElementById(message.id);
  if (known) {
    // Where only the delivery states differ, the rest stays: a frame would reload, and typing in a card be lost.
    const [was, is] = [known, message].map((each) => each.querySelector(".deliveries"));
    const html = (each) => [".quote", ".prose", ".help"].map((part) => each.querySelector(part)?.innerHTML);
    const body = (each) => `${html(each)} ${each.querySelector(".card")?.className}`;
    return was && is && body(known) === body(message) ? was.replaceWith(is) : known.replaceWith(message);
  }
  const last = list.lastElementChild;
  // Anything else belongs to a stretch of history that is not loaded.
  if (!document.getElementById("newer") && (!last || seqOf(message) > seqOf(last))) list.append(message);
}

document.addEventListener("live:update", ({ detail }) => {
  const incoming = Object.assign(document.createElement("template"), { innerHTML: detail.messages });
  for (const message of [...incoming.content.children]) place(message);
  showWorking(detail.working);
  localiseTimes(list);
  decorate();
  htmx.process(chat);
  position.after = detail.rev;
});
document.addEventListener("live:reload", () => location.reload());
list.addEventListener("htmx:afterSettle", decorate);

decorate();
const wanted = list.querySelector(`[data-seq="${Number(chat.dataset.at)}"]`);
wanted?.classList.add("wanted");
wanted?.scrollIntoView({ block: "center" });
