// The first view: headline figures, use over time, the queues in brief, and the host map.

import { h } from "./dom.js";
import { hostFeed, queueFeed } from "./feed.js";
import { fraction, number, percent, size } from "./format.js";
import { hostMap, stockOf } from "./host-map.js";
import { needsAttention, takesJobs } from "./hosts.js";
import { t } from "./language.js";
import { queueTags, slotsIn, slotsLink } from "./queues.js";
import { href } from "./route.js";
import { swatch, usageCharts } from "./usage.js";
import { card, figure, item, loaded, meter, table } from "./widgets.js";

/** @import { Host, Queue, State, Stock } from "./types.js" */

const MOST_QUEUES = 12;

/** @param {string} label @param {Stock} stock @param {(amount: number) => string} format */
function stockFigure(label, { used, total }, format) {
  return figure(
    label,
    [format(used), h("small", null, ` / ${format(total)}`)],
    h("span.gauge", null, meter(used, total), percent(fraction(used, total))),
  );
}

/** @param {Host[]} hosts @param {Queue[]} queues */
function figures(hosts, queues) {
  const reachable = hosts.filter(({ state }) => state !== "unreachable");
  const gpus = stockOf(reachable, "gpus");
  const slots = (/** @type {State[]} */ ...states) =>
    queues.reduce((sum, queue) => sum + slotsIn(queue, states), 0);
  const out = hosts.filter(needsAttention).length;
  const serving = hosts.filter(takesJobs).length;
  return [
    stockFigure(t("usage.running"), stockOf(reachable, "slots"), number),
    figure(
      t("usage.pending"),
      h("a.quiet", { href: href("jobs", { state: "pending" }) }, number(slots("pending"))),
      h(
        "span.hint",
        null,
        t("overview.aside", { held: slots("held"), suspended: slots("suspended", "stopped") }),
      ),
    ),
    stockFigure(t("overview.memory"), stockOf(reachable, "memory_bytes"), size),
    gpus.total > 0 && stockFigure(t("overview.gpus"), gpus, number),
    figure(
      t("overview.hosts"),
      [number(serving), h("small", null, ` / ${number(serving + out)}`)],
      out
        ? h("a.hint.warning", { href: href("hosts") }, t("overview.out", { n: out }))
        : h("span.hint", null, t("overview.allWell")),
    ),
  ];
}

/**
 * The busiest, in their own order.
 * @param {Queue[]} queues
 * @param {(queue: string) => string} colourOf
 */
function queuesInBrief(queues, colourOf) {
  const demand = (/** @type {Queue} */ queue) => slotsIn(queue, ["running", "pending"]);
  const busiest = new Set([...queues].sort((a, b) => demand(b) - demand(a)).slice(0, MOST_QUEUES));
  const most = Math.max(...queues.map((queue) => slotsIn(queue, ["running"])));
  return table(
    [
      [t("queue")],
      [t("priority"), "number"],
      [t("state.running"), "number"],
      ["", "wide"],
      [t("state.pending"), "number"],
      [t("state.suspended"), "number"],
    ],
    queues
      .filter((queue) => busiest.has(queue))
      .map((queue) =>
        h(
          "tr",
          { key: queue.name },
          h(
            "td",
            null,
            swatch(colourOf(queue.name)),
            item(href("jobs", { queue: queue.name }), queue.name),
            queueTags(queue),
          ),
          h("td.number", null, queue.priority),
          h("td.number", null, slotsLink(queue, ["running"], -1)),
          h(
            "td.wide",
            { vars: { "fill-colour": `var(--${colourOf(queue.name)})` } },
            meter(slotsIn(queue, ["running"]), most, { class: "bare" }),
          ),
          h("td.number", null, slotsLink(queue, ["pending"], -1)),
          h("td.number", null, slotsLink(queue, ["suspended", "stopped"], -1)),
        ),
      ),
  );
}

/** @returns {import("./widgets.js").View} */
export function overview() {
  const hosts = hostFeed();
  const queues = queueFeed();
  const usage = usageCharts(() => queues.value?.map(({ name }) => name) ?? []);
  const map = hostMap(0, 600);
  return {
    title: () => t("overview"),
    feeds: [queues, hosts, usage.feed],
    moved: () => usage.feed.ask(),
    close: usage.close,
    draw: () => [
      h("h1.unseen", null, t("overview")),
      h("div.figures", null, hosts.value && queues.value && figures(hosts.value, queues.value)),
      usage.draw(),
      card(
        "brief",
        t("overview.queues"),
        h("a", { href: href("queues") }, t("overview.shares")),
        loaded(queues, (all) => queuesInBrief(all, usage.colourOf)),
      ),
      card(
        "host-map",
        t("hosts"),
        h("a", { href: href("hosts") }, t("overview.map")),
        loaded(hosts, (all) => map(all, all)),
      ),
    ],
  };
}
