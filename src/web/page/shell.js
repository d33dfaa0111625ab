// What surrounds every view: the bar at the top, and the banner for trouble.

import { h, redraw } from "./dom.js";
import { showHelp } from "./keys.js";
import { inChinese, switchLanguage, t } from "./language.js";
import { href } from "./route.js";
import { button } from "./widgets.js";

/** @import { Me } from "./types.js" */
/** @import { View } from "./widgets.js" */

const TABS = /** @type {const} */ (["overview", "queues", "hosts", "jobs"]);

export function languageButton() {
  const change = () => {
    switchLanguage();
    redraw();
  };
  return button(inChinese() ? "English" : "中文", change, {
    name: "language",
    class: "plain",
    lang: inChinese() ? "en" : "zh-CN",
  });
}

export function logo() {
  return [
    h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }),
    h("strong", null, "Sluice"),
  ];
}

/** @param {import("./api.js").ApiError} error One that is passing. */
export function troubleText(error) {
  return t(
    error.status === 503
      ? "trouble.cluster"
      : error.status === 429
        ? "trouble.busy"
        : "trouble.server",
  );
}

/** @param {Event} event */
function skip(event) {
  event.preventDefault();
  document.querySelector("main")?.focus();
}

/**
 * @param {Me} me
 * @param {{name: string, id?: string, view: View}} shown
 * @param {() => void} signOut
 */
export function shell(me, { name, id, view }, signOut) {
  const trouble = view.feeds.find((feed) => feed.error?.passing)?.error;
  const current = name === "job" ? "jobs" : name;
  return [
    h("a.skip", { href: "#", onclick: skip }, t("skip")),
    h(
      "header.bar",
      null,
      h(
        "span.brand",
        { title: `Sluice ${me.version}` },
        logo(),
        me.cluster !== "sluice" && h("span.cluster", null, me.cluster),
      ),
      h(
        "nav",
        null,
        TABS.map((tab, index) =>
          h(
            "a",
            {
              href: href(tab),
              "aria-current": tab === current ? "page" : null,
              "aria-keyshortcuts": index + 1,
            },
            t(tab),
          ),
        ),
      ),
      h(
        "span.account",
        null,
        button(t("keys.button"), showHelp, { class: "plain", "aria-keyshortcuts": "?" }),
        languageButton(),
        h("span.user", { title: me.administrator ? t("administrator") : null }, me.user),
        button(t("signOut"), signOut, { name: "sign-out", class: "plain" }),
      ),
    ),
    h(
      "div.banner",
      { role: "status" },
      trouble && h("p", null, troubleText(trouble), " ", t("trouble.retrying")),
    ),
    h(
      "main",
      { key: `${name} ${id}`, class: name, tabindex: -1, "aria-label": view.title() },
      view.draw(),
    ),
  ];
}
