// Every queue, with its tree of fair-share accounts.

import { h, redraw } from "./dom.js";
import { queueFeed } from "./feed.js";
import { fraction, number, percent } from "./format.js";
import { t } from "./language.js";
import { href } from "./route.js";
import { button, facts, loaded, meter, table } from "./widgets.js";

/** @import { Queue, Share, State } from "./types.js" */

const FIRST_ACCOUNTS = 20;

/** @param {Queue} queue @param {State[]} states */
export function slotsIn(queue, states) {
  return states.reduce((sum, state) => sum + (queue.slots[state] ?? 0), 0);
}

/** @param {Queue} queue @param {State[]} states @param {number} [tabindex] */
export function slotsLink(queue, states, tabindex) {
  const slots = slotsIn(queue, states);
  const target = href("jobs", { queue: queue.name, state: states.join() });
  return slots ? h("a.quiet", { href: target, tabindex }, number(slots)) : h("span.nil", null, "0");
}

/** @param {Queue} queue */
export function queueTags(queue) {
  return [
    queue.default && h("span.tag", null, t("queue.default")),
    !queue.open && h("span.tag.warning", { title: t("queue.closed.means") }, t("queue.closed")),
    !queue.active &&
      h("span.tag.warning", { title: t("queue.inactive.means") }, t("queue.inactive")),
  ];
}

/**
 * Parents before their children, with each account's part of what it and its siblings have.
 * @param {Share[]} shares
 */
function accountsOf(shares) {
  const paths = new Set(shares.map(({ path }) => path));
  /** @type {Map<string, Share[]>} */
  const families = new Map();
  for (const share of shares) {
    const above = share.path.replace(/\/?[^/]*$/, "");
    const parent = paths.has(above) ? above : "";
    if (!families.has(parent)) families.set(parent, []);
    families.get(parent)?.push(share);
  }
  /**
   * @type {(parent: string, depth: number) => (Share & {name: string, depth: number, due: number,
   *   held: number})[]}
   */
  const below = (parent, depth) => {
    const family = (families.get(parent) ?? []).sort(
      (a, b) => b.shares - a.shares || (a.path < b.path ? -1 : 1),
    );
    const [allShares, allSlots] = /** @type {const} */ (["shares", "slots"]).map((what) =>
      family.reduce((sum, each) => sum + each[what], 0),
    );
    return family.flatMap((share) => [
      {
        ...share,
        name: share.path.slice(parent ? parent.length + 1 : 0),
        depth,
        due: fraction(share.shares, allShares),
        held: fraction(share.slots, allSlots),
      },
      ...below(share.path, depth + 1),
    ]);
  };
  return below("", 0);
}

/** @param {Share[]} shares @param {number} most */
function shareTree(shares, most) {
  return table(
    [
      [t("share.account")],
      [t("share.shares"), "number"],
      [t("share.due"), "number"],
      [t("share.held"), "number"],
      ["", "wide"],
      [t("slots"), "number"],
      [t("priority"), "number"],
      [t("share.run"), "number"],
      [t("share.cpu"), "number"],
    ],
    accountsOf(shares)
      .slice(0, most)
      .map((account) =>
        h(
          "tr",
          { key: account.path, class: account.depth ? "member" : null },
          h(
            "th.account",
            {
              scope: "row",

              title: account.path,
              vars: { depth: account.depth },
            },
            account.name,
          ),
          h("td.number", null, number(account.shares)),
          h("td.number", null, percent(account.due)),
          h("td.number", null, percent(account.held)),
          h(
            "td.wide",
            { vars: { mark: percent(account.due) } },
            meter(account.held, 1, { class: "marked" }),
          ),
          h("td.number", null, number(account.slots)),
          h("td.number", null, account.priority.toFixed(3)),
          h("td.number", null, account.run_hours.toFixed(1)),
          h("td.number", null, account.cpu_hours.toFixed(1)),
        ),
      ),
  );
}

/** @returns {import("./widgets.js").View} */
export function queuesView() {
  const feed = queueFeed();
  /** @type {Set<string>} */
  const unfolded = new Set();

  /** @param {Queue} queue */
  function section(queue) {
    const { name, shares, slot_limit: limit } = queue;
    const toggle = () => {
      if (!unfolded.delete(name)) unfolded.add(name);
      redraw();
    };
    return h(
      "section.card.queue",
      { key: name },
      h(
        "header",
        null,
        h(
          "div",
          null,
          h("h2", null, h("a", { href: href("jobs", { queue: name }) }, name), queueTags(queue)),
          h("p.hint", null, queue.description),
        ),
        facts([
          [t("priority"), String(queue.priority)],
          [
            t("state.running"),
            [
              slotsLink(queue, ["running"]),
              limit !== null && h("small", null, ` / ${number(limit)}`),
            ],
          ],
          [t("state.pending"), slotsLink(queue, ["pending"])],
          [t("state.held"), slotsLink(queue, ["held"])],
          [t("state.suspended"), slotsLink(queue, ["suspended", "stopped"])],
        ]),
      ),
      shares.length > 0 && shareTree(shares, unfolded.has(name) ? Infinity : FIRST_ACCOUNTS),
      shares.length > FIRST_ACCOUNTS &&
        button(unfolded.has(name) ? t("showFewer") : t("showAll", { n: shares.length }), toggle, {
          class: "plain",
        }),
    );
  }

  return {
    title: () => t("queues"),
    feeds: [feed],
    draw: () => [
      h("h1.unseen", null, t("queues")),
      h("p.hint", null, t("queues.hint")),
      loaded(feed, (queues) => queues.map(section)),
    ],
  };
}
