// Short messages in a corner. Errors stay until they are clicked.
const toasts = document.getElementById("toasts");

function expire(element) {
  if (!element.classList.contains("error")) setTimeout(() => element.remove(), 4000);
}

export function toast(text, level = "success") {
  const element = Object.assign(document.createElement("div"), { className: `toast ${level}`, textContent: text });
  toasts.append(element);
  expire(element);
}

// Our refusals are plain text. Anything else is not meant for reading.
export function explain(contentType, text) {
  return contentType?.startsWith("text/plain") ? text : document.body.dataset.failed;
}

[...toasts.children].forEach(expire);
toasts.addEventListener("click", (event) => event.target.closest(".toast")?.remove());
document.addEventListener("htmx:sendError", () => toast(document.body.dataset.failed, "error"));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) =>
  toast(explain(xhr.getResponseHeader("Content-Type"), xhr.responseText), "error"),
);
