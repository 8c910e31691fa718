import { h } from "./dom.js";
import { go, hrefWith } from "./routing.js";

const PAGE_SIZE = 20;

export function heading(title, subtitle, ...actions) {
  return h("header", h("", h("h1", title), h("p.muted", subtitle)), h(".row", actions));
}

export const backLink = (href, text) => h("a.back", { href }, `← ${text}`);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const button = (text, onclick, tone = "plain") => h(`button.${tone}`, { type: "button", onclick }, text);
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const notices = (texts) => texts.map((text) => h("p.notice", text));

/** Says what would be here, and how to get it. */
export function empty(title, advice, command) {
  return h(".empty", h("h2", title), h("p.muted", advice), command && h("pre", command));
}

export function table(titles, rows) {
  return h(
    ".card.flush",
    h(
      "table",
      h("thead", h("tr", titles.map((title) => h("th", title)))),
      h("tbody", rows.map((cells) => h("tr", cells.map((cell) => h("td", [cell]))))),
    ),
  );
}

/** `choices` maps each value of `parameter` to its label. */
export function tabs(parameter, choices, chosen, cleared = {}) {
  return h(
    "nav.tabs",
    Object.entries(choices).map(([value, label]) =>
      h("a", {
        href: hrefWith({ ...cleared, page: "", [parameter]: value }),
        ariaCurrent: value === chosen ? "page" : null,
      }, label)
    ),
  );
}

export function pager(total, page = 1) {
  const [at, last] = [Number(page), Math.ceil(total / PAGE_SIZE)];
  const link = (text, to) => to >= 1 && to <= last && h("a.button", { href: hrefWith({ page: to }) }, text);
  return last > 1 &&
    h(".pager", link("Previous", at - 1), h("span.muted", `Page ${at} of ${last}`), link("Next", at + 1));
}

/** A form whose fields become the parameters of the present place. */
export function filterForm(action, ...fields) {
  function onsubmit(event) {
    event.preventDefault();
    go(hrefWith({ ...Object.fromEntries(new FormData(event.target)), page: "" }));
  }
  return h("form.filter", { onsubmit }, fields, h("button.primary", action));
}

export function searchBox(name, value, placeholder) {
  return h("input.wide", { type: "search", name, value: value ?? "", placeholder, ariaLabel: placeholder });
}

export function field(label, control) {
  return h("label", h("span", label), control);
}
