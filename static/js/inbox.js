// The inbox count, and a notification for what arrives while the page is out of sight.
const count = () => document.getElementById("inbox-count");
const askButton = document.getElementById("notify");
const title = document.title;
let newest = Number(count()?.dataset.newest);

function showCount(number) {
  count().textContent = number || "";
  document.title = number ? `(${number}) ${title}` : title;
}

async function update() {
  const reply = await fetch(`${count().parentElement.pathname}latest/`, { redirect: "error" }).catch(() => null);
  if (!reply?.ok) return;
  const { count: number, latest } = await reply.json();
  showCount(number);
  if (!latest || latest.id <= newest) return;
  newest = latest.id;
  if (document.hasFocus() || window.Notification?.permission !== "granted") return;
  // The tag makes several open tabs show it once.
  new Notification(latest.title, { body: latest.body, tag: `ping-${latest.id}` }).onclick = () => {
    window.focus();
    location.assign(latest.url);
  };
}

if (count()) {
  showCount(Number(count().textContent));
  document.addEventListener("live:inbox", update);
}
if (askButton) {
  askButton.hidden = window.Notification?.permission !== "default";
  askButton.addEventListener("click", async () => (askButton.hidden = (await Notification.requestPermission()) !== "default"));
}
