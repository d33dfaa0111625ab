// Numbers, sizes and times. Times are in the browser's zone, and ages go by the server's clock.

import { inChinese, t } from "./language.js";

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const NUMBERS = [0, 1, 2, 3].map(
  (digits) => new Intl.NumberFormat("en", { maximumFractionDigits: digits }),
);

let skewMs = 0;

/** @param {number} serverMs */
export function setClock(serverMs) {
  skewMs = serverMs - Date.now();
}

export function now() {
  return Date.now() + skewMs;
}

/** @param {number} value @param {0 | 1 | 2 | 3} [digits] */
export function number(value, digits = 0) {
  return NUMBERS[digits].format(value);
}

/** @param {number} part @param {number} whole */
export function fraction(part, whole) {
  return whole > 0 ? Math.min(1, part / whole) : 0;
}

/** @param {number} share From 0 to 1. */
export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${number(bytes / 1024 ** power, 1)} ${["B", "KB", "MB", "GB", "TB", "PB"][power]}`;
}

/**
 * Its two largest units.
 * @param {number} ms
 */
export function duration(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const parts = /** @type {const} */ ([
    ["unit.days", Math.floor(seconds / 86400)],
    ["unit.hours", Math.floor(seconds / 3600) % 24],
    ["unit.minutes", Math.floor(seconds / 60) % 60],
    ["unit.seconds", seconds % 60],
  ]);
  const first = parts.findIndex(([, n]) => n);
  if (first < 0) return t("unit.seconds", { n: 0 });
  if (first === 2 && seconds % 60) {
    return t("unit.minutesSeconds", { minutes: parts[2][1], seconds: seconds % 60 });
  }
  return parts
    .slice(first, first + 2)
    .filter(([, n]) => n)
    .map(([key, n]) => t(key, { n }))
    .join(" ");
}

/** @param {number} ms */
export function day(ms) {
  const date = new Date(ms);
  const year = date.getFullYear() === new Date(now()).getFullYear() ? "" : date.getFullYear();
  return inChinese()
    ? `${year && `${year}年`}${date.getMonth() + 1}月${date.getDate()}日`
    : `${MONTHS[date.getMonth()]} ${date.getDate()}${year && `, ${year}`}`;
}

/** @param {number} ms */
export function clock(ms, withSeconds = false) {
  return new Date(ms).toTimeString().slice(0, withSeconds ? 8 : 5);
}

/**
 * With the day, unless that is today.
 * @param {number} ms
 */
export function time(ms, withSeconds = false) {
  return `${day(ms) === day(now()) ? "" : `${day(ms)} `}${clock(ms, withSeconds)}`;
}

/** @param {number} ms */
export function fullTime(ms) {
  return `${day(ms)} ${clock(ms, true)}`;
}
