// Drag and drop on the board, which redraws itself whenever a task changes.
const board = document.getElementById("board");
let dragged = null;
let timer;

function redraw() {
  clearTimeout(timer);
  timer = setTimeout(() => (dragged ? redraw() : htmx.trigger(board, "outdated")), 150);
}

function highlight(column) {
  for (const each of board.children) each.classList.toggle("target", each === column);
}

board.addEventListener("dragstart", ({ target }) => (dragged = target.closest(".task")));
board.addEventListener("dragend", () => highlight((dragged = null)));
board.addEventListener("dragover", (event) => {
  const column = dragged && event.target.closest(".column");
  if (column) event.preventDefault();
  highlight(column);
});
board.addEventListener("drop", (event) => {
  event.preventDefault();
  const column = event.target.closest(".column");
  if (!dragged || !column || column.contains(dragged)) return;
  const values = { status: column.dataset.status };
  htmx.ajax("POST", `${dragged.pathname}move/`, { source: document.body, values, swap: "none" }).finally(redraw);
  column.querySelector("h2").after(dragged);
});
for (const type of ["live:board", "live:sidebar"]) document.addEventListener(type, redraw);
