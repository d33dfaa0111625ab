// Addresses within the page, such as #/jobs?queue=sim. Whatever a view shows can be bookmarked.

/** @typedef {Record<string, string | number | null | undefined>} Query */

/** @param {string} path @param {Query} query Its empty members are left out. */
export function withQuery(path, query) {
  const pairs = Object.entries(query).filter(([, value]) => value || value === 0);
  const text = pairs
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`)
    .join("&");
  return text ? `${path}?${text}` : path;
}

/** @param {string} view @param {Query} [query] */
export function href(view, query = {}) {
  return withQuery(`#/${view}`, query);
}

/** @param {string | number} id Such as 417 or "417[3]". */
export function jobHref(id) {
  return href("job", { id });
}

export function route() {
  const [, view, query] = /** @type {string[]} */ (location.hash.match(/^#?\/?([^?]*)\??(.*)$/));
  /** @type {Record<string, string | undefined>} */
  const members = Object.fromEntries(new URLSearchParams(query));
  return { view, query: members };
}

/**
 * Changes the present view's query. Only a `step` is something for Back to undo.
 * @param {Query} changes
 */
export function amend(changes, step = false) {
  const { view, query } = route();
  history[step ? "pushState" : "replaceState"](null, "", href(view, { ...query, ...changes }));
  dispatchEvent(new Event("hashchange"));
}
