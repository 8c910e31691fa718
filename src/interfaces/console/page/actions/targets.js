// How messages and profile items are named to the API, and read from it.

import { api } from "../api.js";
import { scopeOf } from "../routing.js";

/** @import { Input, Output } from "everkeep/client" */
/** @import { Owner, User } from "../routing.js" */
/** @typedef {Output<"provenance">["messages"][number]} Message */
/** @typedef {keyof typeof PROFILE_LABELS} ProfileList */

/**
 * @typedef {object} MessageTarget
 * @property {Owner} owner
 * @property {string} session_id
 * @property {string} id
 * @property {Input<"provenance">} within A memory that has it among its sources.
 * @property {boolean} [isShared] It is in a group's open conversation, of which there is only one copy.
 */

/** The lists of a profile, each with the key that labels its items. */
export const PROFILE_LABELS = { explicit_info: "category", implicit_traits: "trait" };

/** @param {MessageTarget} target */
export function messageFields({ owner, session_id, id, isShared }) {
  return { ...isShared ? scopeOf(owner) : owner, session_id, message_id: id };
}

/** @param {Message} message */
export function textOf({ content }) {
  return typeof content === "string" ? content : content.map((item) => item.parsed_content ?? item.text).join("\n");
}

/** @param {User} user */
export async function profileOf(user) {
  const profile = (await api.get({ ...user, memory_type: "profile" })).profiles.at(0);
  /** @param {ProfileList} type */
  const itemsIn = (type) =>
    (profile?.profile_data[type] ?? []).map((item) => ({
      type,
      id: String(item.item_id),
      label: String(item[PROFILE_LABELS[type]] ?? ""),
      description: String(item.description ?? ""),
      evidence: String(item.evidence ?? ""),
    }));
  return {
    version: profile?.version,
    lists: { explicit_info: itemsIn("explicit_info"), implicit_traits: itemsIn("implicit_traits") },
  };
}

/**
 * Says whether it was applied. It is not if the item is gone.
 * @param {User} user
 * @param {Input<"edit">["operations"][number]} operation
 * @param {number} [version]
 */
export async function editProfile(user, operation, version) {
  return (await api.edit({ ...user, operations: [operation], version })).applied > 0;
}
