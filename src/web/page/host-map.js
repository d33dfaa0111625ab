// Hosts as cells that fill with their slots. One element to a host, so that 10,000 draw quickly.

import { h, memo, redraw } from "./dom.js";
import { fraction, number, percent, size } from "./format.js";
import { locale, t } from "./language.js";
import { href } from "./route.js";
import { item, note } from "./widgets.js";

/** @import { Host, HostState } from "./types.js" */

/** @type {HostState[]} */
export const HOST_STATES = ["ok", "full", "busy", "draining", "closed", "ailing", "unreachable"];

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** @param {Host[]} hosts @param {"slots" | "memory_bytes" | "gpus"} what */
export function stockOf(hosts, what) {
  const stock = { total: 0, used: 0 };
  for (const host of hosts) {
    stock.total += host[what].total;
    stock.used += host[what].used;
  }
  return stock;
}

/** @param {Host[]} hosts */
export function groupSizes(hosts) {
  /** @type {Map<string, number>} */
  const sizes = new Map();
  for (const host of hosts)
    for (const group of host.groups) sizes.set(group, (sizes.get(group) ?? 0) + 1);
  return new Map([...sizes].sort(([a], [b]) => byName(a, b)));
}

/**
 * Groups overlap, so each host is shown once, in its smallest.
 * @param {Host[]} hosts
 * @param {Map<string, number>} sizes
 */
function grouped(hosts, sizes) {
  /** @type {Map<string, Host[]>} */
  const groups = new Map([...sizes.keys(), ""].map((name) => [name, []]));
  const sizeOf = (/** @type {string} */ group) => sizes.get(group) ?? Infinity;
  for (const host of [...hosts].sort((a, b) => byName(a.name, b.name))) {
    groups
      .get(host.groups.reduce((best, each) => (sizeOf(each) < sizeOf(best) ? each : best), ""))
      ?.push(host);
  }
  return [...groups].filter(([, members]) => members.length);
}

/** @param {Host} host @param {boolean} named */
function cell({ name, state, slots }, named) {
  const amount = `${slots.used}/${slots.total}`;
  return item(
    href("jobs", { host: name }),
    named && [h("span.name", null, name), h("span.amount", null, amount)],
    {
      key: name,
      class: `cell ${state}`,
      "data-host": name,
      "aria-label": `${name}, ${t(`host.${state}`)}, ${amount}`,
      vars: { fill: percent(fraction(slots.used, slots.total)) },
    },
  );
}

/** @param {Host} host */
function details({ name, state, comment, slots, memory_bytes: memory, gpus, cpu_use: cpu }) {
  const pair = (/** @type {string} */ label, /** @type {string} */ value) =>
    h("span", null, label, " ", h("b", null, value));
  return [
    h("strong", null, name),
    h("span", null, t(`host.${state}`), comment && [" (", h("bdi", null, comment), ")"]),
    pair(t("slots"), `${slots.used} / ${slots.total}`),
    pair(t("memory"), `${size(memory.used)} / ${size(memory.total)}`),
    gpus.total > 0 && pair(t("gpus"), `${gpus.used} / ${gpus.total}`),
    cpu !== null && pair(t("hosts.cpu"), percent(cpu)),
  ];
}

/** @param {HostState} state */
export function sampleCell(state) {
  return h("span.cell", {
    class: state,
    vars: { fill: { ok: "45%", full: "100%" }[String(state)] ?? "0%" },
  });
}

/** @param {Host[]} hosts */
function legend(hosts) {
  return HOST_STATES.map((state) => {
    const count = hosts.filter((host) => host.state === state).length;
    return (
      count > 0 &&
      h("span", null, sampleCell(state), t(`host.${state}`), " ", h("b", null, number(count)))
    );
  });
}

/**
 * Cells have names up to `mostNamed` hosts, and are small beyond `mostMedium`.
 * @param {number} mostNamed
 * @param {number} mostMedium
 */
export function hostMap(mostNamed, mostMedium) {
  let pointed = "";

  /** @param {Event} event */
  function point({ target, type }) {
    const leaving = type === "mouseleave";
    const at = /** @type {Element} */ (leaving ? document.activeElement : target);
    const name = at.closest("[data-host]")?.getAttribute("data-host") ?? (leaving ? "" : pointed);
    if (name === pointed) return;
    pointed = name;
    redraw();
  }

  const cells = memo((/** @type {[Host[], Host[], string]} */ ...[hosts, all]) => {
    const scale =
      hosts.length <= mostNamed ? "named" : hosts.length <= mostMedium ? "medium" : "small";
    const groups = grouped(hosts, groupSizes(all));
    return h(
      "div.map",
      {
        class: scale,
        "data-arrows": "grid",
        onfocusin: point,
        onmouseover: point,
        onmouseleave: point,
      },
      groups.map(([name, members]) => {
        const { used, total } = stockOf(members, "slots");
        return h(
          "section",
          { key: name },
          (name || groups.length > 1) &&
            h(
              "h3",
              null,
              h("bdi", null, name || t("hosts.ungrouped")),
              h(
                "span.hint",
                null,
                t("hosts.summary", { n: members.length, share: percent(fraction(used, total)) }),
              ),
            ),
          h(
            "div.cells",
            null,
            members.map((host) => cell(host, scale === "named")),
          ),
        );
      }),
    );
  });

  /** @param {Host[]} hosts Those to show. @param {Host[]} all */
  return (hosts, all) => {
    if (!hosts.length) return note(t("hosts.none"));
    const host = hosts.find(({ name }) => name === pointed);
    return [
      cells(hosts, all, locale()),
      h("p.readout", null, host ? details(host) : legend(hosts)),
    ];
  };
}
