// The small parts that views share.

import { h } from "./dom.js";
import { fraction, number, percent } from "./format.js";
import { t } from "./language.js";
import { jobHref } from "./route.js";

/** @import { Child, Props } from "./dom.js" */
/** @import { Feed } from "./feed.js" */
/** @import { ByState, State } from "./types.js" */

/**
 * `moved` follows a change of the address's query, and `drawn` each drawing.
 * @typedef {{title: () => string, feeds: Feed<any>[], draw: () => Child, moved?: () => void,
 *   drawn?: () => void, close?: () => void}} View
 */

/** @type {State[]} */
export const STATES = ["running", "pending", "held", "suspended", "stopped", "done", "failed"];

/**
 * Each state has a shape and a word, beside its colour.
 * @param {State} state
 * @param {string} [text]
 */
export function stateBadge(state, text = t(`state.${state}`)) {
  return h("span.state", { class: state }, text);
}

/**
 * How many elements of an array are in each state.
 * @param {ByState} counts
 */
export function stateCounts(counts) {
  return h(
    "span.counts",
    null,
    STATES.map((state) => {
      const count = counts[state] ?? 0;
      const name = t(`state.${state}`);
      return (
        count > 0 &&
        h(
          "span.state",
          { class: state, title: name },
          number(count),
          h("span.unseen", null, ` ${name} `),
        )
      );
    }),
  );
}

/**
 * It illustrates figures that stand beside it.
 * @param {number} part
 * @param {number} whole
 * @param {Props} [props]
 */
export function meter(part, whole, props) {
  return h("span.meter", {
    "aria-hidden": true,
    vars: { fill: percent(fraction(part, whole)) },
    ...props,
  });
}

/**
 * @param {string} name Its class.
 * @param {Child} title
 * @param {Child} tools
 * @param {Child[]} body
 */
export function card(name, title, tools, ...body) {
  return h("section.card", { class: name }, h("header", null, h("h2", null, title), tools), body);
}

/**
 * Arrows move between the links in it that `item` made.
 * @param {[string, string?][]} columns Headings, with their classes.
 * @param {Child[]} rows
 */
export function table(columns, rows) {
  return h(
    "div.scroller",
    null,
    h(
      "table",
      { "data-arrows": "list" },
      h(
        "thead",
        null,
        h(
          "tr",
          null,
          columns.map(([name, kind]) => h("th", { scope: "col", class: kind }, name)),
        ),
      ),
      h("tbody", null, rows),
    ),
  );
}

/**
 * A link that arrows reach.
 * @param {string} href
 * @param {Child} text
 * @param {Props} [props]
 */
export function item(href, text, props) {
  return h("a", { href, tabindex: -1, "data-item": true, ...props }, text);
}

/**
 * A shortcut for the mouse, to what a filter also gives.
 * @param {string} href
 * @param {Child} text
 */
export function aside(href, text) {
  return h("a.quiet", { href, tabindex: -1 }, text);
}

/** @param {string} id */
export function jobLink(id) {
  return h("a", { href: jobHref(id) }, id);
}

/**
 * Those without a value are left out.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  return h(
    "dl.facts",
    null,
    pairs.map(([name, value]) =>
      value ? h("div", null, h("dt", null, name), h("dd", null, value)) : null,
    ),
  );
}

/** @param {string} label @param {Child} value @param {Child[]} notes */
export function figure(label, value, ...notes) {
  return h("div.figure", null, h("span.label", null, label), h("span.value", null, value), notes);
}

/**
 * Unlike a disabled button, one that is not `enabled` keeps the focus.
 * @param {Child} text
 * @param {(event: Event) => void} act
 * @param {Props} [props]
 */
export function button(text, act, { enabled = true, ...props } = {}) {
  return h(
    "button",
    {
      type: "button",
      "aria-disabled": enabled ? null : true,
      onclick: enabled ? act : null,
      ...props,
    },
    text,
  );
}

/**
 * @param {string} label
 * @param {[string, Child][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function switcher(label, options, chosen, choose) {
  return h(
    "div.switcher",
    { role: "group", "aria-label": label },
    options.map(([value, text]) =>
      button(text, () => choose(value), { "aria-pressed": value === chosen, name: value }),
    ),
  );
}

/**
 * A filter. `any` is the option that lets everything pass. A chosen value is always an option.
 * @param {string} name
 * @param {string} any
 * @param {[string, string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function select(name, any, options, chosen, choose) {
  const all = new Map([["", any], ...options]);
  if (!all.has(chosen)) all.set(chosen, chosen);
  const onchange = (/** @type {{target: HTMLSelectElement}} */ event) => choose(event.target.value);
  return h(
    "select",
    { name, "aria-label": any, value: chosen, onchange },
    [...all].map(([value, text]) => h("option", { key: value, value }, text)),
  );
}

/**
 * @param {string} name
 * @param {string} label
 * @param {string} value
 * @param {(value: string) => void} change
 * @param {Props} [props]
 */
export function field(name, label, value, change, props) {
  // Half-typed pinyin is not a search.
  const oninput = (/** @type {InputEvent & {target: HTMLInputElement}} */ event) => {
    if (!event.isComposing) change(event.target.value);
  };
  return h("input", {
    type: "search",
    name,
    value,
    oninput,
    oncompositionend: oninput,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    spellcheck: "false",
    ...props,
  });
}

/** @param {Child} text */
export function note(text) {
  return h("p.note", null, text);
}

/**
 * What the server said, which is in English.
 * @param {Error} error
 */
export function refusal(error) {
  return h("p.note.refusal", { role: "alert", lang: "en" }, error.message);
}

/** @template T @param {Feed<T>} feed @param {(value: T) => Child} draw */
export function loaded(feed, draw) {
  if (feed.error && !feed.error.passing) return refusal(feed.error);
  return feed.value === undefined ? note(t("loading")) : draw(feed.value);
}
