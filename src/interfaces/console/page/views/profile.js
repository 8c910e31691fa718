import { correctProfileItem } from "../actions/correct.js";
import { forgetProfileItem } from "../actions/forget.js";
import { editProfile, PROFILE_LABELS, profileOf } from "../actions/targets.js";
import { mayWrite } from "../caller.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { badge, button, field } from "../parts.js";
import { hrefOf } from "../routing.js";

/** @import { ProfileList } from "../actions/targets.js" */
/** @import { User } from "../routing.js" */

/** @param {User} user */
export async function profileTab(user) {
  const { lists } = await profileOf(user);
  /** @param {ProfileList} type @param {string} title */
  const listCard = (type, title) =>
    h(
      "section.card",
      h(".row.spread", h("h2", title), mayWrite() && button("Add", () => askForItem(user, type))),
      lists[type].map((item) => itemLine(user, item)),
      lists[type].length === 0 && h("p.muted", "Nothing yet. A chat model fills this in from conversations."),
    );
  return h(
    ".columns",
    listCard("explicit_info", "What they have said"),
    listCard("implicit_traits", "What they seem to be like"),
  );
}

/** @param {User} user @param {Awaited<ReturnType<typeof profileOf>>["lists"][ProfileList][number]} item */
function itemLine(user, { type, id, label, description, evidence }) {
  const href = hrefOf("memory", { ...user, type: "profile", id: user.user_id, list: type, item_id: id });
  return h(
    ".line",
    { key: id },
    h(
      ".stack.tight.grow",
      h(".row", badge(label, "info")),
      h("a.plain", { href }, description),
      h("p.muted.small", evidence),
    ),
    h(".row", correctProfileItem(user, type, id), forgetProfileItem(user, type, id, { text: description })),
  );
}

/** @param {User} user @param {ProfileList} type */
function askForItem(user, type) {
  const label = PROFILE_LABELS[type];
  ask({
    title: "Add to the profile",
    action: "Save",
    content: () => [
      field(label, h("input", { name: label, required: true })),
      field("Description", h("textarea", { name: "description", required: true, rows: 4 })),
    ],
    submit: (data) =>
      editProfile(user, { action: "add", type, data }).then(() => "Saved. Later conversations will not overwrite it."),
  });
}
