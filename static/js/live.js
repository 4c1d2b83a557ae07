// The page's socket. Each frame becomes a `live:TYPE` event on the document.
const NO_ACCESS = 4403;
const SILENCE_MS = 15000;
// The open channel, and the number of its last event that this page has. A reconnect catches up from there.
export const position = {};
let failures = 0;

export function connect() {
  const path = document.body.dataset.live;
  if (!path) return;
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}${path}?${new URLSearchParams(position)}`);
  const offline = document.getElementById("offline");
  let watchdog;

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => socket.onclose({}), SILENCE_MS);
  }

  expectMore();
  socket.onopen = () => {
    offline.hidden = true;
    document.body.dataset.connected = "";
    if (failures) for (const type of ["sidebar", "inbox"]) document.dispatchEvent(new CustomEvent(`live:${type}`));
    failures = 0;
  };
  socket.onmessage = ({ data }) => {
    expectMore();
    const frame = JSON.parse(data);
    document.dispatchEvent(new CustomEvent(`live:${frame.type}`, { detail: frame }));
  };
  socket.onclose = ({ code }) => {
    clearTimeout(watchdog);
    socket.onclose = socket.onmessage = socket.onopen = null;
    socket.close();
    delete document.body.dataset.connected;
    if (code === NO_ACCESS) return location.reload();
    offline.hidden = failures++ === 0;
    if (failures % 4 === 0) leaveIfRefused();
    setTimeout(connect, Math.min(200 * 2 ** failures, 4000) * (0.5 + Math.random() / 2));
  };
}

// A refused handshake looks just like a server that is down, so ask over HTTP.
async function leaveIfRefused() {
  const reply = await fetch(location.href, { redirect: "manual" }).catch(() => null);
  if (reply && (reply.type === "opaqueredirect" || [403, 404].includes(reply.status))) location.reload();
}
