// Why a job is in its state. For one that waits: its place, its start, and what would help.

import { h } from "./dom.js";
import { duration, now, number, size, time } from "./format.js";
import { inChinese, t, tOr } from "./language.js";
import { inChineseWords } from "./reasons-zh.js";
import { route } from "./route.js";
import { button, card, figure, jobLink, meter } from "./widgets.js";

/** @import { Change, Funnel, JobInFull, Reason, Remedy, Term, Why } from "./types.js" */

// The funnel takes what will last before what may pass, beginning with the last of these.
const LASTING = [
  "host-closed",
  "host-unavailable",
  "host-unsuitable",
  "host-not-asked",
  "host-not-in-queue",
];

/**
 * The server's English is used as it is, and wherever Chinese cannot be made.
 * @param {Reason} reason
 * @param {JobInFull} job
 */
function sentence(reason, job) {
  const chinese = inChinese() && inChineseWords(reason, job);
  const text = chinese || reason.text;
  // Jobs that it names become links.
  const ids = new Set(reason.jobs?.map((each) => each.job));
  const parts = text.split(/((?:job|作业) )(\d+(?:\[\d+\])?)/);
  return h(
    "span.sentence",
    { lang: chinese ? null : "en" },
    parts.map((part, index) => (index % 3 === 2 && ids.has(part) ? jobLink(part) : part)),
  );
}

/** @param {Why} why @param {JobInFull} job */
function outlook({ place, prospects = [] }, job) {
  const start = prospects.find(({ code }) =>
    ["planned", "earliest-start", "no-forecast"].includes(code),
  );
  const startMs = start?.time && start.time * 1000;
  return (
    (place || start) &&
    h(
      "div.outlook",
      null,
      place &&
        figure(
          t("why.place"),
          [number(place.position), h("small", null, ` / ${number(place.of)}`)],
          h(
            "span.hint",
            null,
            place.position > 1 ? t("why.ahead", { n: place.position - 1 }) : t("why.next"),
          ),
        ),
      start &&
        figure(
          t(start.code === "earliest-start" ? "why.earliest" : "why.expected"),
          startMs
            ? [
                time(startMs),
                startMs > now() &&
                  h("small", null, ` ${t("why.in", { wait: duration(startMs - now()) })}`),
              ]
            : t("why.unknown"),
          h(
            "span.hint",
            null,
            startMs
              ? t(start.code === "planned" ? "why.planned" : "why.unless")
              : sentence(start, job),
          ),
        ),
    )
  );
}

/** @param {Funnel} funnel */
function hostFunnel({ total, removed }) {
  let left = total;
  const step = (/** @type {string} */ label, /** @type {string} */ change) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, label),
      h("td.number.hint", null, change),
      h("td.wide", null, meter(left, total)),
      h("td.number", null, number(left)),
    );
  return h(
    "section.funnel",
    null,
    h("h3", null, t("why.hosts")),
    h(
      "table",
      null,
      h(
        "tbody",
        null,
        step(t("why.allHosts"), ""),
        [...removed]
          .sort((a, b) => LASTING.indexOf(b.code) - LASTING.indexOf(a.code))
          .map(({ code, resource, hosts }) => {
            left = Math.max(0, left - hosts);
            const what = resource ? tOr(`resource.${resource}`, resource) : t("resource.slots");
            return step(tOr(`cut.${code}`, code, { what }), `−${number(hosts)}`);
          }),
      ),
    ),
  );
}

/** @param {Term[]} terms @param {Reason[]} standing */
function order(terms, standing) {
  return h(
    "section.terms",
    null,
    h("h3", null, t("why.terms")),
    h(
      "table",
      null,
      h(
        "tbody",
        null,
        terms.map(({ name, subject, value }) =>
          h(
            "tr",
            null,
            h(
              "th",
              { scope: "row" },
              tOr(`term.${name}`, name),
              subject && h("bdi.hint", null, ` ${subject}`),
            ),
            h("td.number", null, number(value, 3)),
          ),
        ),
      ),
    ),
    standing.length > 0 &&
      h(
        "details",
        null,
        h("summary", null, t("why.figures")),
        standing.map(({ text }) => h("p.hint.sentence", { lang: "en" }, text)),
      ),
  );
}

/** @param {Change} change */
function changeText({ kind, subject = "", value = 0, in_bytes: inBytes }) {
  const amount = kind === "run-limit" ? duration(value) : inBytes ? size(value) : number(value);
  return tOr(`change.${kind}`, "", { subject, what: tOr(`resource.${subject}`, subject), amount });
}

/**
 * Where there is no clipboard, as over plain HTTP, the command is left selected.
 * @param {Event} event
 */
function copy({ target }) {
  const command = /** @type {Element} */ (/** @type {Element} */ (target).previousElementSibling);
  getSelection()?.selectAllChildren(command);
  navigator.clipboard?.writeText(command.textContent ?? "").catch(() => {});
}

/** @param {Remedy[]} remedies */
function cures(remedies) {
  return h(
    "section.remedies",
    null,
    h("h3", null, t("why.remedies")),
    h(
      "ul",
      null,
      remedies.map(({ text, command, changes }) => {
        const parts = changes.map(changeText);
        return h(
          "li",
          null,
          h(
            "span.sentence",
            null,
            parts.length && parts.every(Boolean) ? parts.join(t("change.and")) : text,
          ),
          command &&
            h(
              "span.copyable",
              null,
              h("code.command", null, command),
              button(t(navigator.clipboard ? "copy" : "select"), copy),
            ),
        );
      }),
    ),
  );
}

/** @param {Why} why @param {JobInFull} job */
function account(why, job) {
  const standing = why.prospects?.filter(({ code }) => code === "standing") ?? [];
  const { terms = [], remedies = [], elements = 1, hosts, place } = why;
  return [
    job.elements.length > 0 &&
      why.job !== route().query.id &&
      h(
        "p.hint",
        null,
        jobLink(why.job),
        elements > 1 && ` ${t("why.alike", { n: elements - 1 })}`,
      ),
    h(
      "ul.reasons",
      null,
      why.reasons.map((reason) => h("li", null, sentence(reason, job))),
    ),
    outlook(why, job),
    remedies.length > 0 && cures(remedies),
    h(
      "div.pair",
      null,
      hosts && hosts.removed.length > 0 && hostFunnel(hosts),
      place && terms.length + standing.length > 0 && order(terms, standing),
    ),
  ];
}

/**
 * A card for the job, or for each state in which an array has elements that need explaining.
 * @param {JobInFull} job
 */
export function whyCards(job) {
  const others = job.why.other_states ?? [];
  return [job.why, ...others].map((why) => {
    // That a job runs, and where, is among its details.
    const telling =
      why.reasons.some(({ code }) => code !== "running") &&
      !(others.length && why.state === "DONE");
    const index = Number(why.job.match(/\[(\d+)\]/)?.[1]);
    const run = job.elements.find(({ first, last }) => first <= index && index <= last);
    const element = run ? { ...job, state: run.state, exit_code: run.exit_code } : job;
    return (
      telling && card("why", tOr(`why.${why.state}`, t("why.other")), null, account(why, element))
    );
  });
}
