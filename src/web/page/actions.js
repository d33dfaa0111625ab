// Stopping, resuming and killing a job, each after a confirmation. The server decides who may.

import { call } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { t } from "./language.js";
import { troubleText } from "./shell.js";
import { button, refusal } from "./widgets.js";

/** @import { ApiError } from "./api.js" */
/** @import { Job, State } from "./types.js" */

/** @type {{name: "stop" | "resume" | "kill", signal: string, states: State[]}[]} */
const ACTIONS = [
  { name: "stop", signal: "STOP", states: ["pending", "running", "suspended"] },
  { name: "resume", signal: "CONT", states: ["held", "stopped"] },
  { name: "kill", signal: "KILL", states: ["pending", "held", "running", "suspended", "stopped"] },
];

/**
 * @param {typeof ACTIONS[number]} action
 * @param {string} id
 * @param {Job} job
 * @param {number} count
 * @param {() => void} done
 */
function confirm({ name, signal }, id, job, count, done) {
  /** @type {ApiError | undefined} */
  let problem;
  let sending = false;

  /** @param {Event & {target: HTMLFormElement}} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (sending) return;
    sending = true;
    const comment = new FormData(event.target).get("comment") || undefined;
    try {
      await call(`jobs/${encodeURIComponent(id)}/signal`, { body: { signal, comment } });
      dialog.close();
      done();
    } catch (error) {
      problem = /** @type {ApiError} */ (error);
      sending = false;
      dialog.update();
    }
  }

  const dialog = openDialog(t(`action.${name}.ask`, { id }), () =>
    h(
      "form",
      { onsubmit },
      h("p.subject", null, h("bdi", null, job.name), h("span.hint", null, ` · ${job.user}`)),
      h(
        "p",
        null,
        t(`action.${name}.means`),
        count > 1 && [" ", h("strong", null, t("action.elements", { n: count }))],
      ),
      h("input", {
        name: "comment",
        placeholder: t("action.comment"),
        "aria-label": t("action.comment"),
        autocomplete: "off",
      }),
      problem &&
        (problem.passing
          ? h("p.refusal", { role: "alert" }, troubleText(problem))
          : refusal(problem)),
      h(
        "div.buttons",
        null,
        button(t("cancel"), () => dialog.close(), { name: "cancel", autofocus: true }),
        h(
          "button",
          { name: "confirm", class: name === "kill" ? "danger" : "primary" },
          t(`action.${name}`),
        ),
      ),
    ),
  );
}

/** @param {string} id @param {Job} job @param {() => void} done */
export function actions(id, job, done) {
  return h(
    "span.buttons",
    null,
    ACTIONS.map((action) => {
      const count = action.states.reduce((sum, state) => sum + (job.states[state] ?? 0), 0);
      return (
        count > 0 &&
        button(t(`action.${action.name}`), () => confirm(action, id, job, count, done), {
          name: action.name,
        })
      );
    }),
  );
}
