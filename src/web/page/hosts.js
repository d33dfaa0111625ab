// The host map, with filters. The hosts that need attention are listed below it.

import { h, memo } from "./dom.js";
import { hostFeed } from "./feed.js";
import { groupSizes, HOST_STATES, hostMap, sampleCell } from "./host-map.js";
import { locale, t } from "./language.js";
import { amend, href, route } from "./route.js";
import { card, field, item, loaded, note, select, table } from "./widgets.js";

/** @import { Host } from "./types.js" */

const MOST_LISTED = 100;

/** @param {Host} host */
export function takesJobs({ state }) {
  return state === "ok" || state === "full";
}

/**
 * A host without slots, such as a login host, is always closed.
 * @param {Host} host
 */
export function needsAttention(host) {
  return !takesJobs(host) && !(host.state === "closed" && !host.slots.total);
}

/** @param {Host[]} hosts */
function attention(hosts) {
  const idle = hosts.filter(needsAttention);
  return (
    idle.length > 0 &&
    card(
      "attention",
      t("hosts.attention"),
      null,
      table(
        [[t("host")], [t("state")], [t("slots"), "number"], [t("comment"), "wide"]],
        idle
          .slice(0, MOST_LISTED)
          .map(({ name, state, slots, comment }) =>
            h(
              "tr",
              { key: name },
              h("td", null, item(href("jobs", { host: name }), name)),
              h("td", null, sampleCell(state), t(`host.${state}`)),
              h("td.number", null, `${slots.used} / ${slots.total}`),
              h("td.wide", { title: comment }, comment),
            ),
          ),
      ),
      idle.length > MOST_LISTED && note(t("more", { n: idle.length - MOST_LISTED })),
    )
  );
}

/** @returns {import("./widgets.js").View} */
export function hostsView() {
  const feed = hostFeed();
  const map = hostMap(240, 2000);
  const groupsOf = memo(groupSizes);
  const listed = memo((/** @type {[Host[], string]} */ ...[hosts]) => attention(hosts));
  const matching = memo(
    (/** @type {[Host[], string, string, string]} */ ...[hosts, search, group, state]) =>
      hosts.filter(
        (host) =>
          host.name.toLowerCase().includes(search.trim().toLowerCase()) &&
          (!group || host.groups.includes(group)) &&
          (!state || host.state === state),
      ),
  );

  function draw() {
    const { search = "", group = "", state = "" } = route().query;
    const groups = feed.value ? [...groupsOf(feed.value).keys()] : [];
    return [
      h("h1.unseen", null, t("hosts")),
      h(
        "div.filters",
        { role: "search" },
        field("search", t("hosts.search"), search, (value) => amend({ search: value })),
        select(
          "group",
          t("hosts.anyGroup"),
          groups.map((name) => [name, name]),
          group,
          (value) => amend({ group: value }),
        ),
        select(
          "state",
          t("anyState"),
          HOST_STATES.map((each) => [each, t(`host.${each}`)]),
          state,
          (value) => amend({ state: value }),
        ),
      ),
      loaded(feed, (all) => {
        const hosts = matching(all, search, group, state);
        return [
          card(
            "host-map",
            t("hosts.count", { n: hosts.length }),
            h("span.hint", null, t("hosts.hint")),
            map(hosts, all),
          ),
          listed(hosts, locale()),
        ];
      }),
    ];
  }

  return { title: () => t("hosts"), feeds: [feed], draw };
}
