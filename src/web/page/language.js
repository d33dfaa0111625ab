// The choice of language, and its words.

import { en } from "./en.js";
import { stored } from "./stored.js";
import { zh } from "./zh.js";

/**
 * @typedef {keyof typeof en} Key
 * @typedef {Record<string, string | number>} Values
 */

const choice = stored("localStorage", "sluice-language");

export function inChinese() {
  return (choice.get() || navigator.language).toLowerCase().startsWith("zh");
}

export function switchLanguage() {
  choice.set(inChinese() ? "en" : "zh");
}

export function locale() {
  return inChinese() ? "zh-CN" : "en";
}

/**
 * Fills in the {names}. Of "one|many", the value `n` picks a form.
 * @param {Key} key
 * @param {Values} [values]
 */
export function t(key, values = {}) {
  const [one, many = one] = (inChinese() ? zh : en)[key].split("|");
  return (values.n === 1 ? one : many).replace(/\{(\w+)\}/g, (_, name) =>
    values[name].toLocaleString("en"),
  );
}

/**
 * For a key made from a code of the API, which may be newer than the page.
 * @param {string} key
 * @param {string} otherwise
 * @param {Values} [values]
 */
export function tOr(key, otherwise, values) {
  return key in en ? t(/** @type {Key} */ (key), values) : otherwise;
}
