// A place in the console is `#/<view>?<parameters>`. All that a page shows follows from it.

import { caller } from "./caller.js";

/** @typedef {Partial<Record<string, string>>} Place */
/** @typedef {Record<string, string | number | null | undefined>} Changes */
/** @typedef {{ app_id: string, project_id: string }} Scope */
/** @typedef {Scope & { user_id: string, agent_id?: undefined }} User */
/** @typedef {Scope & { agent_id: string, user_id?: undefined }} Agent */
/** @typedef {User | Agent} Owner */

/** Where the reader was on each page that they have left, the latest last. */
const visits = /** @type {Map<string, { scroll: number, link: string | null }>} */ (new Map());

/** @param {string} view @param {Changes} parameters */
export function hrefOf(view, parameters = {}) {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ?? "") === "" ? [] : [[name, `${value}`]]);
  return `#/${view}?${new URLSearchParams(given)}`;
}

/** @returns {{ view: string, place: Place }} */
export function routeOf(href = location.hash) {
  const [view, query] = href.slice(2).split("?");
  const home = location.pathname.startsWith("/console") ? "overview" : "reference";
  return { view: view || home, place: Object.fromEntries(new URLSearchParams(query)) };
}

/** The present place with some parameters changed. @param {Changes} changes */
export function hrefWith(changes) {
  const { view, place } = routeOf();
  return hrefOf(view, { ...place, ...changes });
}

/**
 * The last visit to a view with these parameters, with the tab, query and page that it had.
 * @param {string} view
 * @param {Place} parameters
 */
export function hrefBackTo(view, parameters = {}) {
  return [...visits.keys()].findLast((href) => {
    const visited = routeOf(href);
    return visited.view === view && Object.entries(parameters).every(([name, value]) => visited.place[name] === value);
  }) ?? hrefOf(view, parameters);
}

/** Call it while the page is still shown. @param {string} href */
export function noteLeaving(href) {
  visits.delete(href);
  visits.set(href, { scroll: scrollY, link: document.activeElement?.closest("main a")?.getAttribute("href") ?? null });
}

/** @param {string} href */
export function lastVisitTo(href) {
  return visits.get(href);
}

export function refresh() {
  dispatchEvent(new Event("refresh"));
}

/** @param {string} href */
export function go(href) {
  if (location.hash === href) refresh();
  else location.hash = href;
}

/** @param {Place} place @returns {Scope} */
export function scopeOf({ app_id, project_id }) {
  return { app_id: app_id ?? caller.app_id ?? "default", project_id: project_id ?? caller.project_id ?? "default" };
}

/** @param {Place} place @returns {Owner} */
export function ownerOf(place) {
  const { agent_id, user_id = "" } = place;
  return { ...scopeOf(place), ...agent_id ? { agent_id } : { user_id } };
}

/** @param {Place} place */
export function pageOf({ page = "1" }) {
  return Number(page);
}
