// Posts from scripts, with the page's CSRF token.
import { explain } from "./toasts.js";

const headers = JSON.parse(document.body.getAttribute("hx-headers"));

// Gives `{ text }` or `{ problem }`.
export async function post(url, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) for (const each of [value].flat()) body.append(name, each);
  const reply = await fetch(url, { method: "POST", body, headers, signal, redirect: "error" }).catch(() => null);
  const text = await reply?.text().catch(() => "");
  return reply?.ok ? { text } : { problem: explain(reply?.headers.get("Content-Type"), text) };
}

// Safari ends composition before the key's event, and shows that only in the key code.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
