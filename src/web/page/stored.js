// A string that the browser remembers. Where storage is forbidden, it lasts until the next load.

/** @param {"localStorage" | "sessionStorage"} storage @param {string} key */
export function stored(storage, key) {
  let value = "";
  try {
    value = window[storage].getItem(key) ?? "";
  } catch {
    // It starts empty.
  }
  return {
    get: () => value,
    /** @param {string} next */
    set(next) {
      value = next;
      try {
        if (next) window[storage].setItem(key, next);
        else window[storage].removeItem(key);
      } catch {
        // `value` has it.
      }
    },
  };
}
