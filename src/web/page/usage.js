// Use over time: slots in use against capacity, and slots waited for, each by queue.

import { call } from "./api.js";
import { Chart } from "./chart.js";
import { h, memo, redraw } from "./dom.js";
import { Feed } from "./feed.js";
import { number, time } from "./format.js";
import { locale, t } from "./language.js";
import { amend, route } from "./route.js";
import { card, loaded, switcher } from "./widgets.js";

/** @import { QueueUsage, Usage } from "./types.js" */
/** @typedef {"running" | "pending"} Measure */

const PERIODS = /** @type {const} */ (["hour", "day", "week", "month"]);
const COLOURS = 7;
const dark = matchMedia("(prefers-color-scheme: dark)");
dark.addEventListener("change", redraw);

/** @param {number[]} values */
const sum = (values) => values.reduce((total, each) => total + each, 0);

function period() {
  return PERIODS.find((each) => each === route().query.period) ?? "day";
}

/**
 * The busiest queues get a colour each, and the rest share one. Idle queues get theirs too while
 * there are enough, so that a queue keeps its colour from one period to the next.
 * @param {QueueUsage[]} queues
 * @param {string[]} names Of the queues that there are now, in their order.
 */
function layersOf(queues, names) {
  const byName = new Map(queues.map((queue) => [queue.name, queue]));
  const all = [...new Set([...names, ...byName.keys()])].map((name) => {
    const queue = byName.get(name);
    return {
      name,
      members: queue ? [queue] : [],
      ran: sum(queue?.running ?? []),
      waited: sum(queue?.pending ?? []),
    };
  });
  const busiest = [...all].sort((a, b) => b.ran - a.ran || b.waited - a.waited).slice(0, COLOURS);
  const rest = all.filter((each) => !busiest.includes(each)).flatMap((each) => each.members);
  return [
    ...all
      .filter((each) => busiest.includes(each))
      .map(({ name, members }, index) => ({
        name,
        members,
        colour: `series-${busiest.length - 1 - index}`,
      })),
    { name: t("usage.others"), members: rest, colour: "series-rest" },
  ];
}

/**
 * The time before the first job is cut, so that a young cluster's charts are not mostly blank.
 * @param {Usage} usage
 * @param {string[]} names
 */
function plotsOf({ times_ms: allTimes, capacity, queues }, names) {
  const used = allTimes.findIndex((_, at) =>
    queues.some((each) => each.running[at] || each.pending[at]),
  );
  const first = Math.max(0, used - 1);
  const times = allTimes.slice(first);
  const layers = layersOf(queues, names);
  const plot = (/** @type {Measure} */ measure) => ({
    times,
    layers: layers.map(({ name, colour, members }) => ({
      name,
      colour,
      values: times.map((_, at) => sum(members.map((each) => each[measure][first + at]))),
    })),
    ceiling: measure === "running" ? capacity.slice(first) : undefined,
  });
  return { times, running: plot("running"), pending: plot("pending") };
}

/** @param {string} colour */
export function swatch(colour) {
  return h("span.swatch", { vars: { colour: `var(--${colour})` } });
}

/** @param {() => string[]} queueNames */
export function usageCharts(queueNames) {
  /** @type {Feed<Usage>} */
  const feed = new Feed((signal) => call(`usage?period=${period()}`, { signal }), 30000, 30000);
  // The canvas holds words and colours, so it is drawn again when those change.
  const plots = memo((/** @type {[Usage, string, string, boolean]} */ ...[usage, names]) =>
    plotsOf(usage, JSON.parse(names)),
  );
  const current = () =>
    feed.value && plots(feed.value, JSON.stringify(queueNames()), locale(), dark.matches);
  /** @type {number | null} The time that is pointed at. */
  let pointed = null;

  /** @param {number | null} index */
  function point(index) {
    pointed = index === null ? null : (current()?.times[index] ?? null);
    redraw();
  }

  const charts = { running: new Chart(point), pending: new Chart(point) };

  /** @param {Measure} measure */
  function chart(measure) {
    const plot = current()?.[measure];
    if (!plot) return null;
    const last = plot.times.length - 1;
    const found = plot.times.indexOf(pointed ?? NaN);
    const at = found < 0 ? last : found;
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const stride = event.shiftKey ? 10 : 1;
      const next = { ArrowLeft: at - stride, ArrowRight: at + stride, Home: 0, End: last }[
        event.key
      ];
      if (next === undefined || event.altKey) return;
      event.preventDefault();
      point(Math.max(0, Math.min(last, next)));
    };
    const total = number(sum(plot.layers.map(({ values }) => values[at])), 1);
    return [
      h(
        "div.chart",
        {
          tabindex: 0,
          role: "slider",
          "aria-label": t(`usage.${measure}`),
          "aria-valuemin": 0,
          "aria-valuemax": last,
          "aria-valuenow": at,
          "aria-valuetext": `${time(plot.times[at])}: ${total}`,
          onkeydown,
          onmouseleave: () => point(null),
          onblur: () => point(null),
        },
        h("div.plot", {
          mount: (/** @type {HTMLElement} */ element) => charts[measure].show(element, plot),
        }),
        found >= 0 &&
          h("div.cursor", { vars: { left: `${charts[measure].place(plot.times[at])}px` } }),
      ),
      h(
        "ul.legend",
        null,
        h("li.when", null, time(plot.times[at])),
        plot.layers.map(
          ({ name, colour, values }) =>
            values.some(Boolean) &&
            h(
              "li",
              null,
              swatch(colour),
              h("bdi", null, name),
              " ",
              h("b", null, number(values[at], values[at] < 10 ? 1 : 0)),
            ),
        ),
        plot.ceiling &&
          h(
            "li",
            null,
            h("span.swatch.dashed"),
            t("usage.capacity"),
            " ",
            h("b", null, number(plot.ceiling[at])),
          ),
      ),
    ];
  }

  return {
    feed,
    /** @param {string} queue */
    colourOf: (queue) =>
      current()?.running.layers.find(({ name }) => name === queue)?.colour ?? "series-rest",
    close: () => Object.values(charts).forEach((each) => each.close()),
    draw: () => [
      card(
        "use",
        t("usage.running"),
        switcher(
          t("usage.period"),
          PERIODS.map((each) => [each, t(`period.${each}`)]),
          period(),
          (each) => amend({ period: each }),
        ),
        loaded(feed, () => chart("running")),
      ),
      card(
        "backlog",
        t("usage.pending"),
        null,
        loaded(feed, () => chart("pending")),
      ),
    ],
  };
}
