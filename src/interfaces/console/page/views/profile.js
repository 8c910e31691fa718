import { post } from "../api.js";
import { ask, forgetButton } from "../dialogs.js";
import { h } from "../dom.js";
import { badge, button, field } from "../parts.js";
import { hrefOf } from "../routing.js";

const LISTS = [
  { type: "explicit_info", label: "category", title: "What they have said" },
  { type: "implicit_traits", label: "trait", title: "What they seem to be like" },
];

export async function profileTab(owner) {
  const { profiles: [profile] } = await post("/memory/get", { ...owner, memory_type: "profile" });
  return h(".columns", LISTS.map((list) => listCard(owner, list, profile?.profile_data[list.type] ?? [])));
}

function listCard(owner, { type, label, title }, items) {
  async function change(operation) {
    const { results: [{ error }] } = await post("/memory/edit", { ...owner, operations: [{ type, ...operation }] });
    if (error) throw new Error(error);
  }
  const edit = (item) =>
    ask({
      title: item ? "Correct this" : "Add to the profile",
      content: [
        field(label, h("input", { name: label, required: true, value: item?.[label] ?? "" })),
        field(
          "description",
          h("textarea", { name: "description", required: true, rows: 4, value: item?.description ?? "" }),
        ),
      ],
      action: "Save",
      submit: (data) => change({ action: item ? "update" : "add", item_id: item?.item_id, data }),
      done: "Saved. Later conversations will not overwrite it.",
    });
  const line = (item) =>
    h(
      ".line",
      h(
        ".stack.tight.grow",
        h(".row", badge(String(item[label] ?? ""), "info")),
        h("a.plain", {
          href: hrefOf("memory", { ...owner, type: "profile", id: owner.user_id, item_id: item.item_id }),
        }, item.description),
        item.evidence && h("p.muted.small", String(item.evidence)),
      ),
      button("Correct", () => edit(item), "quiet"),
      forgetButton({
        what: "this item",
        consequence: "It leaves the profile.",
        submit: () => change({ action: "delete", item_id: item.item_id }),
      }),
    );
  return h(
    "section.card",
    h(".row.spread", h("h2", title), button("Add", () => edit())),
    items.length > 0
      ? items.map(line)
      : h("p.muted", "Nothing yet. A chat model fills this in from conversations, and you can add to it."),
  );
}
