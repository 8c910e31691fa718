import { api } from "../api.js";
import { isLimitedToScope } from "../caller.js";
import { h } from "../dom.js";
import { bytes, counted, scopeName } from "../format.js";
import { badge, empty, filterForm, heading, pager, scopeFields, searchBox, table } from "../parts.js";
import { hrefOf, pageOf } from "../routing.js";

export function noOwners() {
  return empty(
    "Nothing is remembered yet",
    "Add a message, or import a ChatGPT or Claude export, and its speaker appears here.",
    'everkeep add --user ines "I am allergic to sesame."\neverkeep import conversations.zip --user ines',
  );
}

/** @param {import("../routing.js").Place} place */
export async function ownersView(place) {
  const { search, app_id } = place;
  const project_id = app_id && place.project_id;
  const [{ total, items }, { scopes }] = await Promise.all([
    api.listOwners({ search, app_id, project_id, page: pageOf(place) }),
    api.listScopes(),
  ]);
  const rows = items.map(({ app_id, project_id, track, id, name, memories, open_cells, markdown_bytes }) => {
    const href = hrefOf("owner", { app_id, project_id, [`${track}_id`]: id });
    const cells = [
      [h("a.strong", { href }, id), name && h("p.muted.small", name)],
      badge(track, track === "user" ? "good" : "info"),
      scopeName({ app_id, project_id }),
      counted(memories, track === "user" ? "episode" : "case"),
      open_cells || null,
      bytes(markdown_bytes),
    ];
    return { key: href, cells };
  });
  const isFiltered = search || app_id;
  return [
    heading("Memory", "Each user and agent has a folder of markdown"),
    filterForm(
      "Find",
      searchBox("search", search, "Part of a name, an id or a scope"),
      !isLimitedToScope() && scopeFields(place, scopes, "Any"),
    ),
    total > 0 && table(["Owner", "Kind", "Scope", "Holds", "Open chats", "Markdown"], rows),
    total === 0 && (isFiltered ? empty("Nobody matches", "Try a shorter part, or another scope.") : noOwners()),
    pager(total, pageOf(place)),
  ];
}
