// The job list. The server searches, and the page holds one page of jobs however many there are.

import { call } from "./api.js";
import { h } from "./dom.js";
import { Feed, queueFeed } from "./feed.js";
import { duration, fullTime, now, number, time } from "./format.js";
import { t } from "./language.js";
import { amend, href, jobHref, route, withQuery } from "./route.js";
import {
  aside,
  button,
  field,
  item,
  loaded,
  note,
  select,
  stateBadge,
  stateCounts,
  switcher,
  table,
} from "./widgets.js";

/** @import { Job, JobPage, Me } from "./types.js" */

const PAGE_SIZE = 50;
const TYPING_MS = 150;
const STATE_FILTERS = /** @type {const} */ ([
  ["", "jobs.all"],
  ["running", "state.running"],
  ["pending", "state.pending"],
  ["held", "state.held"],
  ["suspended,stopped", "state.suspended"],
  ["done", "state.done"],
  ["failed", "state.failed"],
]);

/** Where the list was left for a job, so that Back finds the place again. */
let left = { hash: "", id: 0, trail: /** @type {string[]} */ ([]) };

function filters() {
  const { search, state, queue, user, host, history } = route().query;
  return { search: search?.trim(), state, queue, user: user?.trim(), host: host?.trim(), history };
}

/**
 * A search that takes long answers with a short page, so this goes on until it is full.
 * @param {string | number | undefined} before
 * @param {AbortSignal} signal
 */
async function readPage(before, signal) {
  const query = filters();
  /** @type {JobPage} */
  const page = { jobs: [], next: null };
  do {
    const path = withQuery("jobs", {
      ...query,
      before: page.next ?? before,
      limit: PAGE_SIZE - page.jobs.length,
    });
    /** @type {JobPage} */
    const part = await call(path, { signal });
    page.jobs.push(...part.jobs);
    page.next = part.next;
  } while (page.next !== null && page.jobs.length < PAGE_SIZE);
  return page;
}

/** Whether somebody has the focus or a selection in the rows, which must then keep still. */
function inUse() {
  const rows = document.querySelector("main tbody");
  const selection = getSelection();
  return Boolean(
    rows?.contains(document.activeElement) ||
    (selection?.type === "Range" && rows?.contains(selection.anchorNode)),
  );
}

/** @param {Job} job */
export function waitedMs(job) {
  return (job.start_ms ?? job.end_ms ?? now()) - job.submit_ms;
}

/** @param {Job} job */
export function ranText(job) {
  return job.start_ms !== null && duration((job.end_ms ?? now()) - job.start_ms);
}

/** @param {Job} job */
function stateOf({ array, state, states, exit_code: code }) {
  if (array && Object.values(states).filter(Boolean).length > 1) return stateCounts(states);
  return [
    stateBadge(state),
    state === "failed" && code !== null && h("span.hint", { title: t("job.exitCode") }, ` ${code}`),
  ];
}

/** @param {Job} job @param {() => void} onclick */
function row(job, onclick) {
  const filter = (/** @type {string} */ name, /** @type {string} */ value) =>
    aside(href("jobs", { ...filters(), [name]: value }), value);
  return h(
    "tr",
    { key: job.id, onclick },
    h("td.number", null, item(jobHref(job.id), job.id)),
    h("td", null, stateOf(job)),
    h(
      "td.wide",
      { title: job.name },
      aside(jobHref(job.id), h("bdi", null, job.name)),
      job.array && h("span.tag", null, `[${job.array}]`),
    ),

    h("td", null, filter("user", job.user)),
    h("td", null, filter("queue", job.queue)),
    h("td.number", null, number(job.slots)),
    h(
      "td",
      null,
      job.hosts.length > 0 && filter("host", job.hosts[0]),
      job.host_count > 1 && h("span.hint", null, ` +${number(job.host_count - 1)}`),
    ),
    h("td.number", { title: fullTime(job.submit_ms) }, time(job.submit_ms)),
    h("td.number", null, duration(waitedMs(job))),
    h("td.number", null, ranText(job)),
  );
}

/** @param {Me} me @param {string[]} queues */
function filterBar(me, queues) {
  const { search = "", state = "", queue = "", user = "", host = "", history = "" } = route().query;
  const set = (/** @type {string} */ name) => (/** @type {string} */ value) =>
    amend({ [name]: value, before: "" });
  return h(
    "div.filters",
    { role: "search" },
    field("search", t("jobs.search"), search, set("search"), { maxlength: 256 }),
    field("user", t("jobs.user"), user, set("user")),
    button(t("jobs.mine"), () => set("user")(user === me.user ? "" : me.user), {
      name: "mine",
      "aria-pressed": user === me.user,
    }),
    field("host", t("jobs.host"), host, set("host")),
    select(
      "queue",
      t("jobs.anyQueue"),
      queues.map((name) => [name, name]),
      queue,
      set("queue"),
    ),
    h("div.break"),
    switcher(
      t("state"),
      STATE_FILTERS.map(([value, key]) => [value, t(key)]),
      state,
      set("state"),
    ),
    h(
      "label",
      null,
      h("input", {
        type: "checkbox",
        name: "history",
        checked: history === "all",
        onchange: () => set("history")(history === "all" ? "" : "all"),
      }),
      t("jobs.history"),
    ),
    Object.values(filters()).some(Boolean) && h("a", { href: href("jobs") }, t("jobs.clear")),
  );
}

/** @param {Me} me @returns {import("./widgets.js").View} */
export function jobsView(me) {
  const queues = queueFeed(60000, 60000);
  let returning = left.hash === location.hash;
  /** The cursors of the pages before this one. */
  let trail = returning ? left.trail : [];
  let asked = JSON.stringify(filters());
  let still = false;

  /** @type {Feed<JobPage>} */
  const feed = new Feed(
    (signal) => {
      const top = feed.value?.jobs[0];
      still = Boolean(top) && !feed.loading && inUse();
      return readPage(still && top ? top.id + 1 : route().query.before, signal);
    },
    1000,
    5000,
  );

  function moved() {
    const typed = asked !== JSON.stringify(filters());
    const before = route().query.before ?? "";
    asked = JSON.stringify(filters());
    if (typed) trail = [];
    else if (trail.includes(before)) trail = trail.slice(0, trail.indexOf(before));
    feed.ask(typed ? TYPING_MS : 0);
  }

  /** @param {string | number | null | undefined} before */
  function turn(before) {
    amend({ before }, true);
    scrollTo(0, 0);
  }

  /** @param {JobPage} page */
  function pager({ jobs, next }) {
    const { before = "" } = route().query;
    const older = () => {
      trail.push(before);
      turn(next);
    };
    return h(
      "footer.pager",
      null,
      h(
        "span.hint",
        { role: "status" },
        feed.loading
          ? t("jobs.searching")
          : t(next === null ? "jobs.count" : "jobs.countMore", { n: jobs.length }),
      ),
      still && !before && h("span.hint", null, t("jobs.still")),
      h(
        "span.buttons",
        null,
        button(t("jobs.newest"), () => turn(""), {
          name: "newest",
          enabled: Boolean(before) || still,
        }),
        button(t("jobs.newer"), () => turn(trail[trail.length - 1]), {
          name: "newer",
          enabled: trail.length > 0,
          "aria-keyshortcuts": "p",
        }),
        button(t("jobs.older"), older, {
          name: "older",
          enabled: next !== null && !feed.loading,
          "aria-keyshortcuts": "n",
        }),
      ),
    );
  }

  /** @param {JobPage} page */
  function list(page) {
    const rows = page.jobs.map((job) =>
      row(job, () => {
        left = { hash: location.hash, id: job.id, trail };
      }),
    );
    return [
      table(
        [
          [t("job.id"), "number"],
          [t("state")],
          [t("job.name"), "wide"],
          [t("user")],
          [t("queue")],
          [t("slots"), "number"],
          [t("hosts")],
          [t("job.submitted"), "number"],
          [t("job.waited"), "number"],
          [t("job.ran"), "number"],
        ],
        rows,
      ),
      !rows.length && !feed.loading && note(t(filters().history ? "jobs.none" : "jobs.noneRecent")),
      pager(page),
    ];
  }

  function drawn() {
    if (!returning || !feed.value) return;
    returning = false;
    const link = document.querySelector(`[data-item][href="${jobHref(left.id)}"]`);
    if (link instanceof HTMLElement && document.activeElement?.matches("main")) link.focus();
    left.hash = "";
  }

  return {
    title: () => t("jobs"),
    feeds: [feed, queues],
    moved,
    drawn,
    draw: () => [
      h("h1.unseen", null, t("jobs")),
      filterBar(me, queues.value?.map(({ name }) => name) ?? []),
      h(
        "section.card.list",
        { "aria-busy": feed.loading },
        feed.error?.status === 404 ? note(t("jobs.unknown")) : loaded(feed, list),
      ),
    ],
  };
}
