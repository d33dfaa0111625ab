// A job's output: its end, followed as it grows, or any earlier part.

import { call } from "./api.js";
import { h, redraw } from "./dom.js";
import { Feed } from "./feed.js";
import { size } from "./format.js";
import { t } from "./language.js";
import { withQuery } from "./route.js";
import { button, card, note, refusal, switcher } from "./widgets.js";

/** @import { Excerpt } from "./types.js" */
/** @typedef {"private" | "array" | "early" | "growing" | "final"} Phase */

// The most that the server sends at once, and the most that the pane holds.
const PART_BYTES = 128 * 1024;
const PANE_BYTES = 4 * PART_BYTES;
const SEAM_LENGTH = 64;
const POLL_MS = 1000;

/**
 * Colour codes are dropped, and each state of a progress bar gets a line.
 * @param {string} text
 */
function readable(text) {
  // eslint-disable-next-line no-control-regex
  return text.replace(/\x1b\[[\d;]*[mK]/g, "").replace(/\r\n?/g, "\n");
}

/** @param {string} path The job's. */
export function outputPane(path) {
  /** @type {Phase | undefined} */
  let phase;
  let stream = "stdout";
  let following = true;
  /** @type {number | undefined} Where to read. Without it, the end. */
  let offset;
  /** @type {"top" | "bottom" | undefined} */
  let scroll;
  /** @type {"top" | "bottom"} Where a new part is first looked at. */
  let landing = "bottom";

  /** @param {AbortSignal} signal @returns {Promise<Excerpt | undefined>} */
  async function read(signal) {
    if (phase !== "growing" && phase !== "final") return undefined;
    /** @type {(from?: number) => Promise<Excerpt>} */
    const part = (from) => call(withQuery(`${path}/output`, { stream, offset: from }), { signal });
    const held = feed.value;
    if (feed.loading || !held || (feed.error && !feed.error.passing)) {
      const first = await part(offset);
      scroll = landing;
      return first;
    }
    if (!following) return held;
    // The last characters are read again, to see that it is still the same file. A job that is
    // requeued begins a new one, and one that ends may get a report in front of its output.
    const seam = held.text.slice(-SEAM_LENGTH).replace(/^.*\ufffd|^[\udc00-\udfff]/s, "");
    const added = await part(Math.max(0, held.next - new Blob([seam]).size));
    const joins =
      added.text.startsWith(seam) &&
      added.size >= held.next &&
      added.size - held.offset <= PANE_BYTES &&
      added.size - added.offset <= PART_BYTES;
    const whole = joins
      ? { ...added, offset: held.offset, text: held.text + added.text.slice(seam.length) }
      : await part();
    const pane = document.querySelector(".output pre");
    if (pane && pane.scrollHeight - pane.scrollTop - pane.clientHeight < 8) scroll = "bottom";
    return whole;
  }

  const feed = new Feed(read, Infinity, Infinity);

  /** @param {number | undefined} from */
  function go(from, backwards = false) {
    landing = backwards || from === undefined ? "bottom" : "top";
    offset = from;
    following = from === undefined;
    feed.ask();
    redraw();
  }

  function tools() {
    const excerpt = feed.value;
    const choose = (/** @type {string} */ name) => {
      stream = name;
      go(undefined);
    };
    const toggle = () => {
      following = !following;
      if (following) go(undefined);
      else redraw();
    };
    return h(
      "span.buttons",
      null,
      excerpt &&
        (excerpt.offset > 0 || excerpt.next < excerpt.size) && [
          h(
            "span.hint",
            null,
            t("output.part", {
              from: size(excerpt.offset),
              to: size(excerpt.next),
              size: size(excerpt.size),
            }),
          ),
          button(t("output.start"), () => go(0), { name: "start", enabled: excerpt.offset > 0 }),
          button(t("output.earlier"), () => go(Math.max(0, excerpt.offset - PART_BYTES), true), {
            name: "earlier",
            enabled: excerpt.offset > 0,
          }),
          button(t("output.later"), () => go(excerpt.next), {
            name: "later",
            enabled: excerpt.next < excerpt.size,
          }),
        ],
      h(
        "label",
        null,
        h("input", { type: "checkbox", name: "follow", checked: following, onchange: toggle }),
        t("output.follow"),
      ),
      switcher(
        t("output"),
        [
          ["stdout", t("output.stdout")],
          ["stderr", t("output.stderr")],
        ],
        stream,
        choose,
      ),
    );
  }

  function body() {
    if (feed.error && !feed.error.passing) return refusal(feed.error);
    if (!feed.value?.text) return note(t(feed.loading ? "loading" : "output.empty"));
    return h(
      "pre",
      { tabindex: 0, role: "region", "aria-label": t("output") },
      readable(feed.value.text),
    );
  }

  return {
    feed,

    /** @param {Phase} next What the job's latest state says of its output. */
    know(next) {
      if (next === phase) return;
      // When the job ends, the last lines are added to what is on the screen.
      const ending = phase === "growing" && next === "final";
      phase = next;
      feed.changedMs = feed.quietMs = next === "growing" ? POLL_MS : Infinity;
      if (ending) feed.hurry();
      else feed.ask();
    },

    draw() {
      if (phase === "growing" || phase === "final")
        return card("output", t("output"), tools(), body());
      return card(
        "output",
        t("output"),
        null,
        note(t(phase === "private" ? "output.private" : "output.early")),
      );
    },

    drawn() {
      const pane = document.querySelector(".output pre");
      if (pane && scroll) pane.scrollTop = scroll === "top" ? 0 : pane.scrollHeight;
      scroll = undefined;
    },
  };
}
