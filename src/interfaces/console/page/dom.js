/**
 * Makes an element: `h("a.button", { href }, "text")`. Strings always become text nodes, and nothing in the
 * console sets HTML, which is why stored text stays text.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const { style, ...properties } = rest[0]?.constructor === Object ? rest.shift() : {};
  element.append(...nodesOf(rest));
  for (const [name, value] of Object.entries(style ?? {})) element.style.setProperty(name, value);
  return Object.assign(element, properties);
}

/** Flattens nested lists, and drops what a failed condition leaves behind. */
export function nodesOf(children) {
  return [children].flat(Infinity).filter((child) =>
    child !== false && child !== null && child !== undefined && child !== ""
  );
}
