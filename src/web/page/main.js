// Signs in, picks the view for the address, and keeps it fresh while it can be seen.

import { ApiError, call, token } from "./api.js";
import { keepingFocus, rememberStop } from "./arrows.js";
import { closeDialogs } from "./dialog.js";
import { h, render } from "./dom.js";
import { followEvents } from "./events.js";
import { setClock } from "./format.js";
import { hostsView } from "./hosts.js";
import { jobView } from "./job.js";
import { jobsView } from "./jobs.js";
import { onKey } from "./keys.js";
import { locale, t } from "./language.js";
import { overview } from "./overview.js";
import { queuesView } from "./queues.js";
import { route } from "./route.js";
import { shell, troubleText } from "./shell.js";
import { signInForm } from "./sign-in.js";
import { note } from "./widgets.js";

/** @import { Me } from "./types.js" */
/** @import { View } from "./widgets.js" */

const RETRY_MS = 2000;

/** @type {Map<string, (me: Me) => View>} */
const VIEWS = new Map(
  Object.entries({ overview, queues: queuesView, hosts: hostsView, jobs: jobsView, job: jobView }),
);

const root = /** @type {HTMLElement} */ (document.getElementById("page"));

/** @type {Me | undefined} */
let me;
/** @type {{name: string, id: string | undefined, view: View} | undefined} */
let shown;
/** @type {ApiError | undefined} Why nobody is signed in. */
let problem;
/** @type {AbortController | undefined} */
let listening;
let retryTimer = 0;
let drawing = false;

function problemText() {
  if (!problem) return "";
  if (problem.passing) return `${troubleText(problem)} ${t("trouble.retrying")}`;
  return [t("signIn.refused"), " ", h("span", { lang: "en" }, problem.message)];
}

function content() {
  if (me && shown) return shell(me, shown, () => signOut());
  return token.get() && !problem ? note(t("loading")) : signInForm(problemText(), signIn);
}

function draw() {
  // Removing an element that has the focus runs its handlers, which may ask for a drawing.
  if (drawing) {
    queueMicrotask(draw);
    return;
  }
  document.documentElement.lang = locale();
  document.title = me && shown ? `${shown.view.title()} · ${me.cluster}` : "Sluice";
  drawing = true;
  try {
    keepingFocus(() => render(root, [content()]));
  } finally {
    drawing = false;
  }
  shown?.view.drawn?.();
}

/**
 * A hidden tab asks nothing, and gives up its stream: a browser has six connections to a server.
 */
function keepFresh() {
  const wanted = shown && !document.hidden;
  for (const feed of shown?.view.feeds ?? []) feed[wanted ? "start" : "stop"]();
  if (!wanted) {
    listening?.abort();
    listening = undefined;
  } else if (!listening) {
    listening = new AbortController();
    followEvents(listening.signal, () => shown?.view.feeds.forEach((feed) => feed.touch()));
  }
}

function closeView() {
  closeDialogs();
  shown?.view.feeds.forEach((feed) => feed.stop());
  shown?.view.close?.();
  shown = undefined;
}

function follow() {
  if (!me) return;
  const {
    view,
    query: { id },
  } = route();
  const name = VIEWS.has(view) ? view : "overview";
  if (shown?.name === name && shown.id === id) {
    shown.view.moved?.();
    draw();
    return;
  }
  const first = !shown;
  closeView();
  shown = { name, id, view: (VIEWS.get(name) ?? overview)(me) };
  keepFresh();
  draw();
  scrollTo(0, 0);
  if (!first) document.querySelector("main")?.focus({ preventScroll: true });
}

/** @param {ApiError} [reason] */
function signOut(reason) {
  clearTimeout(retryTimer);
  token.set("");
  me = undefined;
  problem = reason;
  closeView();
  keepFresh();
  draw();
  document.getElementById("token")?.focus();
}

/** @param {string} text */
async function signIn(text) {
  clearTimeout(retryTimer);
  // A header cannot hold anything else, and fetch() would report that as a lost connection.
  if (!/^[!-~]+$/.test(text)) {
    signOut(new ApiError(401, ""));
    return;
  }
  token.set(text);
  try {
    me = /** @type {Me} */ (await call("me"));
  } catch (error) {
    problem = /** @type {ApiError} */ (error);
    if (problem.passing) retryTimer = setTimeout(signIn, RETRY_MS, text);
    draw();
    return;
  }
  problem = undefined;
  setClock(me.now_ms);
  follow();
}

addEventListener("redraw", draw);
addEventListener("hashchange", follow);
addEventListener("focusin", rememberStop);
addEventListener("keydown", (event) => me && onKey(event));
addEventListener("unauthorized", (event) =>
  signOut(new ApiError(401, /** @type {CustomEvent} */ (event).detail)),
);
document.addEventListener("visibilitychange", keepFresh);

if (token.get()) signIn(token.get());
else signOut();
