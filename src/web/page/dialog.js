// Modal dialogs. The browser keeps the focus in one, closes it on Escape, and gives the focus back.

import { h, render } from "./dom.js";

/** @param {string} title @param {() => import("./dom.js").Child} body */
export function openDialog(title, body) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  const update = () => render(dialog, [h("h2", null, title), body()]);
  dialog.setAttribute("aria-label", title);
  dialog.addEventListener("close", () => dialog.remove());
  update();
  dialog.showModal();
  return { update, close: () => dialog.close() };
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
