import { get } from "../api.js";
import { h } from "../dom.js";
import { bytes, counted } from "../format.js";
import { badge, empty, filterForm, heading, pager, searchBox, table } from "../parts.js";
import { hrefOf } from "../routing.js";

export function noOwners() {
  return empty(
    "Nothing is remembered yet",
    "Add a message, or import a ChatGPT or Claude export, and its speaker appears here.",
    'everkeep add --user ines "I am allergic to sesame."\neverkeep import conversations.zip --user ines',
  );
}

export async function ownersView({ search, page }) {
  const { total, items } = await get("/owners", { search, page });
  const rows = items.map(({ app_id, project_id, track, id, memories, open_cells, markdown_bytes }) => [
    h("a.strong", { href: hrefOf("owner", { app_id, project_id, [`${track}_id`]: id }) }, id),
    badge(track, track === "user" ? "good" : "info"),
    `${app_id} / ${project_id}`,
    counted(memories, track === "user" ? "episode" : "case"),
    open_cells || "",
    bytes(markdown_bytes),
  ]);
  return [
    heading("Memory", "Each user and agent has a folder of markdown"),
    filterForm("Find", searchBox("search", search, "Part of an id or a scope")),
    total > 0 && table(["Owner", "Kind", "Scope", "Holds", "Open chats", "Markdown"], rows),
    total === 0 && (search ? empty("Nobody matches", "Try a shorter part of the id.") : noOwners()),
    pager(total, page),
  ];
}
