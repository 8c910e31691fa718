// How messages and profile items are named to the API, and read from it.

import { EverkeepError } from "everkeep/client";
import { api } from "../api.js";
import { isLimitedToOwner } from "../caller.js";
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
 * @property {Input<"provenance">} [within] A memory that has it among its sources, unless its conversation is open.
 */

/** The lists of a profile, each with the key that labels its items. */
export const PROFILE_LABELS = { explicit_info: "category", implicit_traits: "trait" };

/** @param {MessageTarget} target @param {boolean} inEveryCopy */
export function messageFields({ owner, session_id, id }, inEveryCopy) {
  return { ...inEveryCopy ? scopeOf(owner) : owner, session_id, message_id: id };
}

/**
 * The message as it reads now. While a group chat is open it has one copy, which can only be changed for all.
 * @param {MessageTarget} target
 */
export async function findMessage({ owner, session_id, id, within }) {
  const open = owner.user_id === undefined ? [] : (await api.listOpen({ ...owner, page_size: 100 })).conversations;
  const places = open.filter((conversation) => conversation.session_id === session_id)
    .map(({ id, shared }) => ({ memory: episodeAt(owner, id), isForAll: shared && !isLimitedToOwner() }));
  for (const { memory, isForAll } of within ? [...places, { memory: within, isForAll: false }] : places) {
    const { messages } = await api.provenance(memory);
    const message = messages.find((message) => message.id === id && message.session_id === session_id);
    if (message) return { message, isForAll };
  }
  throw new EverkeepError("NOT_FOUND", "The message is no longer there");
}

/** @param {Owner} owner @param {string} memory_id */
export function episodeAt(owner, memory_id) {
  return /** @type {const} */ ({ ...scopeOf(owner), memory_type: "episode", memory_id });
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
