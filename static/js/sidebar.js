// Marks where we are, and keeps unread marks and each worker's status live.
const sidebar = document.getElementById("sidebar");
const STATES = ["waiting", "running", "queued"];
let turns = new Map();

function showStatus() {
  const team = document.getElementById("team");
  for (const link of team?.querySelectorAll("[data-worker]") ?? []) {
    const own = [...turns.values()].filter((turn) => turn.worker === Number(link.dataset.worker));
    const state = STATES.find((state) => own.some((turn) => turn.state === state));
    link.dataset.state = state ?? "";
    link.querySelector("small").textContent = team.dataset[state] ?? "";
  }
}

function start() {
  const here = [...sidebar.querySelectorAll(".places > a, #team > a")]
    .filter((link) => link.pathname === location.pathname || (link.pathname !== "/" && location.pathname.startsWith(link.pathname)))
    .sort((a, b) => b.pathname.length - a.pathname.length);
  here[0]?.setAttribute("aria-current", "page");
  const active = JSON.parse(document.getElementById("active-turns")?.textContent ?? "[]");
  turns = new Map(active.map((turn) => [turn.id, turn]));
  showStatus();
}

if (sidebar) {
  start();
  sidebar.addEventListener("htmx:afterSwap", start);
  document.addEventListener("live:sidebar", () => htmx.trigger(sidebar, "outdated"));
  document.addEventListener("live:posted", ({ detail }) => {
    const link = sidebar.querySelector(`[data-channel="${detail.channel}"]`);
    if (link) link.classList.add("unread");
    else htmx.trigger(sidebar, "outdated"); // A closed channel has come back.
  });
  document.addEventListener("live:status", ({ detail }) => {
    if (STATES.includes(detail.state)) turns.set(detail.turn, detail);
    else turns.delete(detail.turn);
    showStatus();
  });
}
