// Describes elements, and changes the document only where it differs from the description, so that
// a refresh leaves focus, scrolling and selection alone. Strings only ever become text nodes.

/**
 * Attributes, and handlers such as `onclick`. Beside those: `key` identifies an element among its
 * siblings, `vars` holds CSS variables, and `mount` is given the element after each change and
 * takes charge of its children.
 * @typedef {Record<string, any>} Props
 * @typedef {{tag: string, props: Props, children: Child[]}} Shape
 * @typedef {Shape | string | number | false | null | undefined | Children} Child
 * @typedef {Child[]} Children
 */

/** @type {WeakMap<Node, {key: string, shape: Shape | string}>} */
const drawn = new WeakMap();

/**
 * @param {string} tag With any classes, as in "td.number".
 * @param {Props | null} [props]
 * @param {Child[]} children
 * @returns {Shape}
 */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  const all = [...classes, props?.class].filter(Boolean).join(" ");
  return { tag: name, props: { ...props, class: all || null }, children };
}

/**
 * A child without a key is known by its position, in which absent children count.
 * @param {Child[]} children
 * @param {string} path
 * @param {Map<string, Shape | string>} shapes
 */
function flatten(children, path, shapes) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) {
      flatten(child, `${path}${index}.`, shapes);
    } else if (child && typeof child === "object") {
      shapes.set(`${path}${child.tag}:${child.props.key ?? `#${index}`}`, child);
    } else if (child || child === 0) {
      shapes.set(`${path}${index}`, String(child));
    }
  });
  return shapes;
}

/** @param {HTMLElement} element @param {string} name @param {any} value @param {any} before */
function setProp(element, name, value, before) {
  if (name === "key" || name === "mount") return;
  if (name === "vars") {
    for (const [key, each] of Object.entries(value ?? {}))
      element.style.setProperty(`--${key}`, each);
  } else if (name.startsWith("on")) {
    if (before) element.removeEventListener(name.slice(2), before);
    if (value) element.addEventListener(name.slice(2), value);
  } else if (name === "checked" || (name === "value" && !(element instanceof HTMLOptionElement))) {
    if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
  } else if (typeof value === "boolean" && !name.startsWith("aria-")) {
    element.toggleAttribute(name, value);
  } else if (value === null || value === undefined) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, value);
  }
}

/** @param {HTMLElement} element @param {Shape} shape @param {Props} before */
function patchElement(element, shape, before) {
  // Children first, since a select takes only a value that one of its options has.
  if (!shape.props.mount) render(element, shape.children);
  for (const name of Object.keys({ ...before, ...shape.props })) {
    if (before[name] !== shape.props[name]) setProp(element, name, shape.props[name], before[name]);
  }
  shape.props.mount?.(element);
}

/** @param {Text} node @param {string} text */
function patchText(node, text) {
  // Appending keeps a selection, which matters in output that is being followed.
  if (text.startsWith(node.data)) node.appendData(text.slice(node.length));
  else node.data = text;
}

/**
 * Makes these the children of `parent`. A shape that is the same object as last time is skipped.
 * @param {HTMLElement} parent
 * @param {Child[]} children
 */
export function render(parent, children) {
  const shapes = flatten(children, "", new Map());
  /** @type {Map<string, ChildNode>} */
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const key = drawn.get(node)?.key ?? "";
    if (shapes.has(key)) kept.set(key, node);
    else node.remove();
  }
  let place = parent.firstChild;
  for (const [key, shape] of shapes) {
    const isText = typeof shape === "string";
    const node = kept.get(key) ?? (isText ? new Text() : document.createElement(shape.tag));
    if (node === place) place = node.nextSibling;
    else parent.insertBefore(node, place);
    const before = drawn.get(node)?.shape;
    if (before === shape) continue;
    drawn.set(node, { key, shape });
    if (isText) patchText(/** @type {Text} */ (node), shape);
    else
      patchElement(
        /** @type {HTMLElement} */ (node),
        shape,
        /** @type {Shape=} */ (before)?.props ?? {},
      );
  }
}

/**
 * Gives the last result again while the arguments are the same.
 * @template {unknown[]} A
 * @template R
 * @param {(...args: A) => R} make
 * @returns {(...args: A) => R}
 */
export function memo(make) {
  /** @type {{args: A, result: R} | undefined} */
  let last;
  return (...args) => {
    if (!last || last.args.some((each, index) => each !== args[index])) {
      last = { args, result: make(...args) };
    }
    return last.result;
  };
}

/** Asks for the page to be drawn again from the present state. */
export function redraw() {
  dispatchEvent(new Event("redraw"));
}
