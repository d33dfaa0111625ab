// A list or grid, marked data-arrows, is one stop for Tab. Arrows move among its data-item links.

/** @param {Element} group */
function itemsOf(group) {
  return /** @type {HTMLElement[]} */ ([...group.querySelectorAll("[data-item]")]);
}

/** @param {Element} group */
function stopOf(group) {
  return /** @type {HTMLElement | null} */ (group.querySelector('[data-item][tabindex="0"]'));
}

/**
 * The nearest item in the next row, downwards (1) or upwards (-1).
 * @param {HTMLElement[]} items
 * @param {number} from
 * @param {number} step
 */
function inNextRow(items, from, step) {
  const here = items[from].getBoundingClientRect();
  let best = { index: from, top: here.top, distance: Infinity };
  for (let index = from + step; items[index]; index += step) {
    const { top, left } = items[index].getBoundingClientRect();
    if (top === here.top) continue;
    if (best.index !== from && top !== best.top) break;
    const distance = Math.abs(left - here.left);
    if (distance < best.distance) best = { index, top, distance };
  }
  return best.index;
}

/**
 * Returns whether the key was for a list or grid.
 * @param {HTMLElement} target
 * @param {string} key
 */
export function moveByArrow(target, key) {
  const group = target.closest("[data-arrows]");
  if (!group || !target.matches("[data-item]")) return false;
  const items = itemsOf(group);
  const from = items.indexOf(target);
  const isGrid = group.matches('[data-arrows="grid"]');
  /** @type {Record<string, (() => number) | false | undefined>} */
  const moves = {
    ArrowDown: () => (isGrid ? inNextRow(items, from, 1) : from + 1),
    ArrowUp: () => (isGrid ? inNextRow(items, from, -1) : from - 1),
    ArrowRight: isGrid && (() => from + 1),
    ArrowLeft: isGrid && (() => from - 1),
    Home: () => 0,
    End: () => items.length - 1,
  };
  const move = moves[key];
  if (move) items[move()]?.focus();
  return Boolean(move);
}

/** Goes to the view's first item, and returns whether it has one. */
export function enterList() {
  const [first] = itemsOf(document.body);
  first?.focus();
  return Boolean(first);
}

/**
 * Tab comes back to the item that last had the focus.
 * @param {FocusEvent} event
 */
export function rememberStop({ target }) {
  if (!(target instanceof HTMLElement) || !target.matches("[data-item]")) return;
  stopOf(/** @type {Element} */ (target.closest("[data-arrows]")))?.setAttribute("tabindex", "-1");
  target.tabIndex = 0;
}

/**
 * If `change` takes away the item that has the focus, the one in its place gets it.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const group = focused?.closest("[data-arrows]");
  const index = focused && group ? itemsOf(group).indexOf(focused) : -1;
  change();
  for (const each of document.querySelectorAll("[data-arrows]")) {
    if (!stopOf(each)) each.querySelector("[data-item]")?.setAttribute("tabindex", "0");
  }
  if (!focused || document.activeElement !== document.body) return;
  const items = group?.isConnected ? itemsOf(group) : [];
  const heir = focused.isConnected ? focused : items[Math.min(index, items.length - 1)];
  (heir ?? document.querySelector("main"))?.focus({ preventScroll: true });
}
