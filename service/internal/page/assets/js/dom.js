// Makes elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [attributes] A function listens to the event of its name. False and undefined are left out.
 * @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, /** @type {EventListener} */ (value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, ...children);
  return element;
}

/** Replaces an element's children. @param {Element} element @param {...(Child | Child[])} children */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Keeps an element's children in step with a list. What has not changed is not touched,
 * so focus, selected text and a click under way all outlive an update.
 * @template Item
 * @param {Element} parent
 * @param {(item: Item) => string} keyOf An item whose key changes is made anew.
 * @param {(item: Item) => HTMLElement} make
 * @returns {(items: Item[]) => HTMLElement[]}
 */
export function keyed(parent, keyOf, make) {
  /** @type {Map<string, HTMLElement>} */
  let shown = new Map();
  return (items) => {
    const before = shown;
    shown = new Map(items.map((item) => {
      const key = keyOf(item);
      return [key, before.get(key) ?? make(item)];
    }));
    for (const [key, element] of before) if (!shown.has(key)) element.remove();
    let next = parent.firstChild;
    for (const element of shown.values()) {
      if (element === next) next = next.nextSibling;
      else parent.insertBefore(element, next);
    }
    return [...shown.values()];
  };
}

/** Returns a function that asks for one call of draw before the next paint. @param {() => void} draw */
export function oncePerFrame(draw) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      draw();
    });
  };
}
