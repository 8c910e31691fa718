import { h, valuesOf } from "./dom.js";
import { go, hrefWith } from "./routing.js";

/** @import { Content } from "./dom.js" */
/** @import { Changes, Place, Scope } from "./routing.js" */

export const PAGE_SIZE = 20;

/** @param {string} title @param {Content} subtitle @param {...Content} actions */
export function heading(title, subtitle, ...actions) {
  return h("header", h("", h("h1", title), h("p.muted", subtitle)), h(".row", actions));
}

/** @param {string} href @param {string} text */
export const backLink = (href, text) => h("a.back", { href }, `← ${text}`);
/** @param {string} text */
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, { title: text }, text);
/** @param {string} text @param {() => unknown} onClick */
export const button = (text, onClick, tone = "plain") => h(`button.${tone}`, { type: "button", onClick }, text);
/** @param {string} title @param {...Content} content */
export const card = (title, ...content) => h("section.card", h("h2", title), content);
/** @param {string[]} texts */
export const notices = (texts) => texts.map((text) => h("p.notice", withCode(text)));
/** @param {string} label @param {Content} control */
export const field = (label, control) => h("label", h("span", label), control);

/** Sets what stands between backticks as code. @param {string} text */
export function withCode(text) {
  return text.split("`").map((part, at) => at % 2 ? h("code", part) : part || null);
}

/** Says what would be here, and how to get it. @param {string} title @param {string} advice */
export function empty(title, advice, command = "") {
  return h(".empty", h("h2", title), h("p.muted", withCode(advice)), command && h("pre", command));
}

/** On a narrow screen each row becomes a list. @param {string[]} titles @param {{ key: string, cells: Content[] }[]} rows */
export function table(titles, rows) {
  const body = rows.map(({ key, cells }) =>
    h("tr", { key }, cells.map((cell, at) => h("td", { "data-title": titles[at] }, cell)))
  );
  return h(".card.flush", h("table", h("thead", h("tr", titles.map((title) => h("th", title)))), h("tbody", body)));
}

/**
 * @param {string} parameter
 * @param {[value: string, label: string][]} choices
 * @param {string} chosen
 */
export function tabs(parameter, choices, chosen) {
  return h(
    "nav.tabs",
    choices.map(([value, label]) =>
      h(
        "a",
        { href: hrefWith({ page: "", [parameter]: value }), "aria-current": value === chosen ? "page" : null },
        label,
      )
    ),
  );
}

/** @param {number} total @param {number} page @param {Changes} cleared What does not go along to another page. */
export function pager(total, page, cleared = {}) {
  const last = Math.max(1, Math.ceil(total / PAGE_SIZE));
  /** @param {string} text @param {number} to */
  const link = (text, to) => h("a.button", { href: hrefWith({ ...cleared, page: to }) }, text);
  return (last > 1 || page > 1) && h(
    "nav.pager",
    { "aria-label": "Pages" },
    page > 2 && link("First", 1),
    page > 1 && link("Previous", Math.min(page - 1, last)),
    h("span.muted", page > last ? "Nothing is left on this page" : `Page ${page} of ${last}`),
    page < last && link("Next", page + 1),
    page < last - 1 && link("Last", last),
  );
}

/** A form whose fields become the parameters of the present place. @param {string} action @param {...Content} fields */
export function filterForm(action, ...fields) {
  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    event.preventDefault();
    applyFilter(event.target);
  }
  return h("form.filter", { onSubmit }, fields, h("button.primary", action));
}

/** @param {EventTarget | null} form */
function applyFilter(form) {
  go(hrefWith({ ...valuesOf(form), page: "" }));
}

/**
 * An input for a parameter. It is written to only when the parameter changes, so a refresh leaves typing alone.
 * @param {string} name
 * @param {string | undefined} value
 * @param {object} properties
 */
export function parameterInput(name, value = "", properties = {}) {
  /** @param {HTMLInputElement | null} input */
  function ref(input) {
    if (input && input.dataset.parameter !== value) input.value = input.dataset.parameter = value;
  }
  return h("input", { key: name, name, ref, ...properties });
}

/** @param {string} name @param {string | undefined} value @param {string} placeholder */
export function searchBox(name, value, placeholder) {
  return parameterInput(name, value, { class: "wide", type: "search", placeholder, "aria-label": placeholder });
}

/**
 * They take effect on leaving them, so that the page never names one scope and shows another.
 * @param {Place} chosen
 * @param {Scope[]} known
 */
export function scopeFields(chosen, known, placeholder = "default") {
  /** @param {Event & { target: HTMLInputElement }} event */
  const onChange = ({ target }) => applyFilter(target.form);
  /** @param {keyof Scope} name @param {string} label @param {Scope[]} offered */
  const input = (name, label, offered) => [
    field(label, parameterInput(name, chosen[name], { class: "narrow", list: name, placeholder, onChange })),
    h("datalist", { id: name }, [...new Set(offered.map((scope) => scope[name]))].map((id) => h("option", id))),
  ];
  const ofApp = known.filter(({ app_id }) => app_id === chosen.app_id);
  return [input("app_id", "App", known), chosen.app_id && input("project_id", "Project", ofApp)];
}
