// One job, or one element of an array.

import { actions } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { Feed } from "./feed.js";
import { duration, fullTime, number, size, time } from "./format.js";
import { ranText, waitedMs } from "./jobs.js";
import { t, tOr } from "./language.js";
import { outputPane } from "./output.js";
import { href, jobHref, route } from "./route.js";
import { whyCards } from "./why.js";
import {
  card,
  facts,
  item,
  jobLink,
  loaded,
  note,
  stateBadge,
  stateCounts,
  STATES,
} from "./widgets.js";

/** @import { JobInFull, Me } from "./types.js" */

const MOST_EVENTS = 200;

/** @param {JobInFull} job */
function details(job) {
  const code = (/** @type {string | null} */ text) => text && h("code", null, text);
  const link = (/** @type {string} */ name, /** @type {string} */ value) =>
    h("a", { href: href("jobs", { [name]: value }) }, value);
  const more = job.host_count - job.hosts.length;
  return card(
    "details",
    t("job.details"),
    null,
    facts([
      [t("user"), link("user", job.user)],
      [t("queue"), link("queue", job.queue)],
      [t("job.project"), job.project],
      [t("slots"), number(job.slots)],
      [
        t("hosts"),
        job.hosts.length > 0 && [
          job.hosts.map((host) => [link("host", host), " "]),
          more > 0 && t("more", { n: more }),
        ],
      ],
      [t("job.submitted"), fullTime(job.submit_ms)],
      [t("job.started"), job.start_ms && fullTime(job.start_ms)],
      [t("job.ended"), job.end_ms && fullTime(job.end_ms)],
      [t("job.waited"), duration(waitedMs(job))],
      [t("job.ran"), ranText(job)],
      [t("job.runLimit"), job.run_limit_ms && duration(job.run_limit_ms)],
      [t("job.cpu"), job.cpu_ms && duration(job.cpu_ms)],
      [t("job.maxMemory"), job.max_memory_bytes && size(job.max_memory_bytes)],
      [t("job.memoryLimit"), job.memory_limit_bytes && size(job.memory_limit_bytes)],
      [t("job.exitCode"), job.exit_code !== null && String(job.exit_code)],
      [t("job.requirements"), code(job.requirements.join("\n"))],
      [t("job.dependency"), code(job.dependency)],
      [t("job.command"), code(job.command)],
      [t("job.directory"), code(job.directory)],
      [t("job.submitHost"), job.submit_host],
    ]),
  );
}

/** @param {JobInFull} job @param {boolean} whole Whether it is a whole array. */
function history({ history: events }, whole) {
  const skipped = Math.max(0, events.length - MOST_EVENTS);
  return card(
    "history",
    t("history"),
    whole && h("span.hint", null, t("history.first")),
    skipped > 0 && note(t("history.earlier", { n: skipped })),
    h(
      "ol.timeline",
      null,
      events
        .slice(skipped)
        .map(({ kind, time_ms: ms, state, actor, comment, other_job: other }) =>
          h(
            "li",
            null,
            h("time", { title: fullTime(ms) }, time(ms, true)),
            h(
              "span",
              null,
              stateBadge(state, tOr(`event.${kind}`, kind)),
              other && h("span.hint", null, t("job"), " ", jobLink(other)),
              actor && h("span.hint", null, t("history.by", { actor })),
              comment && h("q", null, comment),
            ),
          ),
        ),
    ),
  );
}

/** @param {JobInFull} job */
function elements(job) {
  return card(
    "elements",
    t("elements"),
    h(
      "span.counts",
      null,
      STATES.map((state) => {
        const count = job.states[state];
        return count ? stateBadge(state, `${t(`state.${state}`)} ${number(count)}`) : null;
      }),
    ),
    h(
      "div.runs",
      { "data-arrows": "grid" },
      job.elements.map(({ first, last, state, exit_code: code }) =>
        item(
          jobHref(`${job.id}[${first}]`),
          stateBadge(state, first === last ? `${first}` : `${first}–${last}`),
          {
            key: first,
            title: t(`state.${state}`) + (code ? `, ${t("job.exitCode")} ${code}` : ""),
          },
        ),
      ),
    ),
    h(
      "form.filters",
      {
        onsubmit: (/** @type {Event & {target: HTMLFormElement}} */ event) => {
          event.preventDefault();
          location.hash = jobHref(`${job.id}[${new FormData(event.target).get("index")}]`);
        },
      },
      h("input", {
        type: "number",
        name: "index",
        min: 1,
        required: true,
        placeholder: t("elements.index"),
        "aria-label": t("elements.index"),
      }),
      h("button", null, t("elements.open")),
    ),
  );
}

/** @param {Me} me @returns {import("./widgets.js").View} */
export function jobView(me) {
  const id = route().query.id ?? "";
  const path = `jobs/${encodeURIComponent(id)}`;
  const isElement = id.includes("[");
  const output = outputPane(path);

  /** @type {Feed<JobInFull>} */
  const feed = new Feed(
    async (signal) => {
      /** @type {JobInFull} */
      const job = await call(path, { signal });
      output.know(
        job.user !== me.user
          ? "private"
          : job.array && !isElement
            ? "array"
            : job.start_ms === null
              ? "early"
              : job.end_ms === null
                ? "growing"
                : "final",
      );
      return job;
    },
    1000,
    5000,
  );

  /** @param {JobInFull} job */
  function draw(job) {
    const whole = Boolean(job.array) && !isElement;
    const mixed = Object.values(job.states).filter(Boolean).length > 1;
    return [
      h(
        "header.title",
        null,
        h(
          "h1",
          null,
          h("span.id", null, `${t("job")} ${id}`),
          " ",
          h("bdi", { title: job.name }, job.name),
        ),
        whole && h("span.tag", null, `[${job.array}]`),
        mixed ? stateCounts(job.states) : stateBadge(job.state),
        isElement && h("a", { href: jobHref(job.id) }, t("elements.whole")),
        actions(id, job, () => feed.hurry()),
      ),
      h("div.column", null, whole && elements(job), whyCards(job), !whole && output.draw()),
      h("div.column", null, details(job), history(job, whole)),
    ];
  }

  return {
    title: () => `${t("job")} ${id}`,
    feeds: [feed, output.feed],
    drawn: output.drawn,
    draw: () => (feed.error?.status === 404 ? note(t("job.missing", { id })) : loaded(feed, draw)),
  };
}
