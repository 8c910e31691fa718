// A place in the console is `#/<view>?<parameters>`.

import { queryOf } from "./api.js";

export function hrefOf(view, parameters = {}) {
  return `#/${view}?${queryOf(parameters)}`;
}

export function currentPlace() {
  const [view, query] = location.hash.slice(2).split("?");
  const home = location.pathname.startsWith("/console") ? "overview" : "reference";
  return { view: view || home, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

/** The present place with some parameters changed. */
export function hrefWith(changes) {
  const { view, parameters } = currentPlace();
  return hrefOf(view, { ...parameters, ...changes });
}

export function refresh() {
  dispatchEvent(new Event("hashchange"));
}

export function go(href) {
  if (location.hash === href) refresh();
  else location.hash = href;
}

/** The request fields that name a place's scope, and those that name its owner. */
export function scopeOf({ app_id = "default", project_id = "default" }) {
  return { app_id, project_id };
}

export function ownerOf(place) {
  return { ...scopeOf(place), ...place.agent_id ? { agent_id: place.agent_id } : { user_id: place.user_id } };
}
