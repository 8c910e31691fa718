import { createElement } from "preact";

/** @typedef {import("preact").ComponentChildren} Content */

/**
 * Describes an element: `h("a.button", { href }, "text")`. Strings always become text nodes, and nothing in the
 * console sets HTML, which is why stored text stays text.
 * @param {string} selector
 * @param {...Content} rest Its properties, if it has any, and then its children.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const properties = rest[0]?.constructor === Object ? /** @type {object} */ (rest.shift()) : {};
  return createElement(tag || "div", { class: classes.join(" ") || undefined, ...properties }, ...rest);
}

/** One of the elements that index.html has. @param {string} selector */
export function frame(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** The text fields of a form, by name. @param {EventTarget | null} form */
export function valuesOf(form) {
  return /** @type {Record<string, string>} */ (
    Object.fromEntries(new FormData(/** @type {HTMLFormElement} */ (form)))
  );
}
