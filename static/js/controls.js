// Small controls that markup asks for by attribute.
import { toast } from "./toasts.js";

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".dropdown[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", async ({ target }) => {
  closeMenus(target);
  const inSidebar = document.body.classList.contains("menu-open") && target.closest("#sidebar");
  document.body.classList.toggle("menu-open", Boolean(target.closest("#menu") || inSidebar));
  if (target.matches("[data-tick-all]")) {
    for (const box of target.form.querySelectorAll("[name=id]")) box.checked = target.checked;
  }
  const copier = target.closest("[data-copy]");
  if (copier) {
    copier.previousElementSibling?.select?.(); // Plain HTTP has no clipboard, but the text is ready to copy.
    await navigator.clipboard?.writeText(copier.dataset.copy).then(() => toast(copier.dataset.copied));
  }
});

document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful && detail.elt.matches("[data-in-address]")) history.replaceState(null, "", detail.xhr.responseURL);
});
