// Correcting a message, a fact, an episode or a profile item, from wherever it is shown.

import { EverkeepError } from "everkeep/client";
import { api, hasCode } from "../api.js";
import { mayWrite } from "../caller.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { button, field } from "../parts.js";
import { scopeOf } from "../routing.js";
import { correctionsLost } from "./forget.js";
import { editProfile, episodeAt, findMessage, messageFields, PROFILE_LABELS, profileOf, textOf } from "./targets.js";

/** @import { Output } from "everkeep/client" */
/** @import { Owner, User } from "../routing.js" */
/** @import { MessageTarget, ProfileList } from "./targets.js" */
/** @typedef {Record<string, string>} Texts */

/**
 * @template Version
 * @typedef {object} Correction
 * @property {string} what
 * @property {Record<string, { label: string, rows?: number }>} fields
 * @property {string} consequence
 * @property {() => Promise<{ texts: Texts, version: Version }>} read
 * @property {(changes: Texts, version: Version) => Promise<Output<"updateMessage">["corrections"]>} [losses]
 * @property {(changes: Texts, version: Version) => Promise<string>} write
 */

/** @param {Owner} owner @param {string} memory_id */
export function correctEpisode(owner, memory_id, tone = "quiet") {
  const target = episodeAt(owner, memory_id);
  return correctButton(tone, {
    what: "this episode",
    fields: { subject: { label: "Subject" }, episode: { label: "What happened", rows: 10 } },
    consequence: "A new text is recalled in place of its facts and messages.",
    async read() {
      const { episode, text, version } = await api.provenance(target);
      return { texts: { subject: episode?.subject ?? "", episode: text }, version };
    },
    async write(patch, version) {
      const { reflect_state } = await api.update({ ...target, patch, version });
      return reflect_state === "pending" ? "Corrected. Its facts have yet to be drawn again." : "Corrected.";
    },
  });
}

/** @param {Owner} owner @param {string} memory_id */
export function correctFact(owner, memory_id, tone = "quiet") {
  const target = /** @type {const} */ ({ ...scopeOf(owner), memory_type: "atomic_fact", memory_id });
  return correctButton(tone, {
    what: "this fact",
    fields: { content: { label: "Fact", rows: 3 } },
    consequence: "Its episode is corrected to say the same.",
    read: () => api.provenance(target).then(({ text, version }) => ({ texts: { content: text }, version })),
    write: (patch, version) => api.update({ ...target, patch, version }).then(() => "Corrected, in its episode too."),
  });
}

/** @param {MessageTarget} target */
export function correctMessage(target) {
  let isForAll = false;
  /** @param {Texts} changes @param {string | null} quote @param {boolean} dry_run */
  const reword = ({ content }, quote, dry_run) =>
    api.updateMessage({ ...messageFields(target, isForAll), content, quote, dry_run });
  return correctButton("quiet", {
    what: "this message",
    fields: { content: { label: "Message", rows: 6 } },
    consequence: "The earlier words are erased, and what was drawn from them is made again.",
    async read() {
      const { message, ...place } = await findMessage(target);
      isForAll = place.isForAll;
      // Quoting all of it makes the server refuse if it reads otherwise by then.
      const quote = typeof message.content === "string" && message.content.trim() ? message.content : null;
      return { texts: { content: textOf(message) }, version: quote };
    },
    losses: async (changes, quote) => (await reword(changes, quote, true)).corrections,
    async write(changes, quote) {
      const { counts, shared_sessions } = await reword(changes, quote, false);
      if (counts.messages === 0) return "Nothing was changed.";
      if (isForAll) return "Corrected, for everyone in this chat.";
      return shared_sessions.length > 0 ? "Corrected. The others in the chat keep the earlier words." : "Corrected.";
    },
  });
}

/** @param {User} user @param {ProfileList} type @param {string} item_id */
export function correctProfileItem(user, type, item_id, tone = "quiet") {
  const label = PROFILE_LABELS[type];
  return correctButton(tone, {
    what: "this item",
    fields: { [label]: { label }, description: { label: "Description", rows: 4 } },
    consequence: "Later conversations will not overwrite it.",
    async read() {
      const { version, lists } = await profileOf(user);
      const item = lists[type].find(({ id }) => id === item_id);
      if (!item) throw new EverkeepError("NOT_FOUND", "The profile no longer has this item");
      return { texts: { [label]: item.label, description: item.description }, version };
    },
    async write(data, version) {
      return await editProfile(user, { action: "update", type, item_id, data }, version)
        ? "Corrected."
        : "Nothing was changed: the item is gone.";
    },
  });
}

/** @template Version @param {string} tone @param {Correction<Version>} correction */
function correctButton(tone, correction) {
  return mayWrite() && button("Correct", () => askForCorrection(correction), tone);
}

/** Saves only over a text that the person has seen. @template Version @param {Correction<Version>} correction */
function askForCorrection({ what, fields, consequence, read, losses, write }) {
  /** As the dialog opened, and as it was last seen on the server. @type {Texts} */
  let opened = {}, seen = opened;
  /** @type {Output<"updateMessage">["corrections"]} */
  let lost = [];

  /** Null if it has changed, which the dialog then shows. */
  async function versionSeen() {
    const [before, now] = [seen, await read()];
    seen = now.texts;
    return Object.keys(changed(before, seen)).length === 0 ? now : null;
  }

  /** @param {Texts} values */
  async function submit(values) {
    const changes = changed(opened, values);
    if (Object.keys(changes).length === 0) return "Nothing was changed.";
    const now = await versionSeen();
    if (!now) return null;
    const warnedOf = JSON.stringify(lost);
    lost = await losses?.(changes, now.version) ?? [];
    if (lost.length > 0 && JSON.stringify(lost) !== warnedOf) return null;
    try {
      return await write(changes, now.version);
    } catch (error) {
      if (!hasCode(error, "CONFLICT")) throw error;
      // A profile's version also changes with its other items.
      const later = await versionSeen();
      return later && await write(changes, later.version);
    }
  }

  function content() {
    const theirs = Object.entries(changed(opened, seen));
    return [
      theirs.length > 0 && h(
        ".notice.stack",
        { role: "alert" },
        h("b", "Not saved: this was changed elsewhere while you were editing. It now reads:"),
        theirs.map(([, text]) => h("blockquote.text", text)),
        h("p", "Yours is below. Save again to put your changes in its place."),
      ),
      Object.entries(fields).map(([name, { label, rows }]) =>
        field(label, h(rows ? "textarea" : "input", { name, rows, autofocus: !!rows, defaultValue: opened[name] }))
      ),
      h("p.muted.small", consequence),
      correctionsLost(lost, "Save again to go ahead."),
    ];
  }

  const load = async () => opened = seen = (await read()).texts;
  ask({ title: `Correct ${what}`, action: "Save", load, content, submit });
}

/** A text box gives every line ending back as "\n", which is no change. @param {Texts} before @param {Texts} after */
function changed(before, after) {
  const asTyped = (text = "") => text.replace(/\r\n?/g, "\n");
  return Object.fromEntries(Object.entries(after).filter(([name, text]) => asTyped(text) !== asTyped(before[name])));
}
