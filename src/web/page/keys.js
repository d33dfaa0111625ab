// The keys that work everywhere, and the help that lists them.

import { enterList, moveByArrow } from "./arrows.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { t } from "./language.js";

const HELP = /** @type {const} */ ([
  [["1", "2", "3", "4"], "keys.views"],
  [["/"], "keys.search"],
  [["↑", "↓", "Home", "End"], "keys.list"],
  [["←", "→"], "keys.across"],
  [["Enter"], "keys.open"],
  [["n", "p"], "keys.pages"],
  [["Esc"], "keys.leave"],
  [["?"], "keys.help"],
]);

export function showHelp() {
  openDialog(t("keys.title"), () => [
    h(
      "dl.keys",
      null,
      HELP.map(([keys, meaning]) =>
        h(
          "div",
          null,
          h(
            "dt",
            null,
            keys.map((key) => h("kbd", null, key)),
          ),
          h("dd", null, t(meaning)),
        ),
      ),
    ),
    h("form.buttons", { method: "dialog" }, h("button", null, t("close"))),
  ]);
}

function search() {
  const find = () =>
    /** @type {HTMLInputElement | null} */ (document.querySelector("[name=search]"));
  if (!find()) {
    // At once, so that the next letter already lands in the field.
    history.pushState(null, "", "#/jobs");
    dispatchEvent(new Event("hashchange"));
  }
  find()?.focus();
  find()?.select();
}

/** @param {HTMLElement} target @param {string} key */
function inField(target, key) {
  if (!target.matches("[type=search]")) return false;
  if (key === "Escape") document.querySelector("main")?.focus({ preventScroll: true });
  return key === "Escape" || ((key === "ArrowDown" || key === "Enter") && enterList());
}

/** @param {HTMLElement} target @param {string} key */
function onPage(target, key) {
  if (moveByArrow(target, key)) return true;
  if (key === "ArrowDown") return target.matches("main.jobs, main.hosts") && enterList();
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  if (key === "/") search();
  else if (control instanceof HTMLElement) control.click();
  else return false;
  return true;
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { target, key } = event;
  const taken =
    event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]");
  if (taken || event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement))
    return;
  const typing = target.matches("input:not([type=checkbox]), select");
  if (typing ? inField(target, key) : onPage(target, key)) event.preventDefault();
}
