// Forgetting. The dialog shows the server's dry run, and the confirmation is the server's count.

import { api } from "../api.js";
import { isLimitedToOwner, mayWrite } from "../caller.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { counted, listed } from "../format.js";
import { button } from "../parts.js";
import { scopeOf } from "../routing.js";
import { editProfile, findMessage, messageFields } from "./targets.js";

/** @import { Agent, Owner, User } from "../routing.js" */
/** @import { MessageTarget, ProfileList } from "./targets.js" */
/** @typedef {import("everkeep/client").Output<"deleteMessage">} Erased */
/** @typedef {{ label?: string, tone?: string, next?: string, text?: string }} Placing `text` is what was shown. */

/**
 * @typedef {object} Erasure
 * @property {string} what
 * @property {Owner} owner
 * @property {string} consequence
 * @property {string} [option] A choice that widens it. It begins ticked.
 * @property {(dry_run: boolean, isWide: boolean) => Promise<Erased>} erase
 * @property {{ label: string, erase(): Promise<Erased> }} [everywhere] A way to the others' copies that takes less
 *   than their whole chats.
 */

export const ALREADY_GONE = "Nothing was erased: it was already gone.";

/** @type {[keyof Erased["counts"], string][]} */
const NOUNS = [
  ["messages", "message"],
  ["episodes", "episode"],
  ["atomic_facts", "fact"],
  ["foresights", "foresight"],
  ["profiles", "profile"],
  ["agent_cases", "case"],
  ["agent_skills", "skill"],
  ["knowledge_bases", "knowledge base"],
];

/** @param {Owner} owner @param {Placing} placing */
export function forgetOwner(owner, placing) {
  return forgetButton(placing, {
    what: owner.user_id ?? owner.agent_id,
    owner,
    consequence: "Their uploads go too.",
    erase: (dry_run) => api.deleteMemory({ ...owner, dry_run }),
  });
}

/** Open or closed. @param {Owner} owner @param {string} id @param {Placing} placing */
export function forgetEpisode(owner, id, placing = {}) {
  return forgetButton(placing, {
    what: "this conversation",
    owner,
    consequence: "Profile items that were drawn from it go too.",
    erase: (dry_run) => api.deleteByIds({ ...scopeOf(owner), memory_type: "episode", memory_ids: [id], dry_run }),
  });
}

/** @param {Owner} owner @param {string} id @param {Placing} placing */
export function forgetFact(owner, id, placing = {}) {
  return forgetButton(placing, {
    what: "this fact",
    owner,
    consequence: "A fact that it superseded holds again.",
    option: "Also erase the sentences that say it, which could otherwise still be recalled",
    erase: (dry_run, with_sources) =>
      api.deleteByIds({ ...scopeOf(owner), memory_type: "atomic_fact", memory_ids: [id], with_sources, dry_run }),
  });
}

/** @param {MessageTarget} target */
export function forgetMessage(target) {
  let isForAll = false;
  return forgetButton({}, {
    what: "this message",
    owner: target.owner,
    get consequence() {
      return isForAll ? "It goes for everyone in this chat." : "What was drawn from it is made again without it.";
    },
    async erase(dry_run) {
      if (dry_run) ({ isForAll } = await findMessage(target));
      return await api.deleteMessage({ ...messageFields(target, isForAll), dry_run });
    },
    everywhere: {
      label: "Also erase the others' copies of this message",
      erase: () => api.deleteMessage(messageFields(target, true)),
    },
  });
}

/** @param {Agent} agent @param {string} id */
export function forgetCase(agent, id) {
  return forgetButton({}, {
    what: "this case",
    owner: agent,
    consequence: "Its users keep their conversation, and its skills are learned again from their other cases.",
    erase: (dry_run) => api.deleteByIds({ ...scopeOf(agent), memory_type: "agent_case", memory_ids: [id], dry_run }),
  });
}

/** @param {User} user @param {ProfileList} type @param {string} item_id @param {Placing} placing */
export function forgetProfileItem(user, type, item_id, { tone = "quiet", next, text } = {}) {
  const forget = () =>
    ask({
      ...{ title: "Forget this item?", action: "Forget", tone: "danger", next },
      content: () => [
        h("p.strong", text),
        h("p", "It leaves the profile for good. The conversations that it came from stay."),
      ],
      submit: async () =>
        await editProfile(user, { action: "delete", type, item_id }) ? "Erased 1 profile item." : ALREADY_GONE,
    });
  return mayWrite() && button("Forget", forget, tone);
}

/** @param {Erased["corrections"]} corrections */
export function correctionsLost(corrections, advice = "") {
  return corrections.length > 0 && h(
    ".notice.stack",
    { role: "alert" },
    h("b", `A correction that someone wrote will lose this. ${advice}`),
    corrections.flatMap(({ lost }) => lost).map((sentence) => h("blockquote.text", sentence)),
  );
}

/** @param {Placing} placing @param {Erasure} erasure */
function forgetButton({ label = "Forget", tone = "quiet", ...placing }, erasure) {
  return mayWrite() && button(label, () => askToForget(erasure, placing), tone);
}

/** @param {Erasure} erasure @param {Placing} placing */
function askToForget(erasure, { next, text }) {
  const { what, owner, option, erase, everywhere } = erasure;
  /** @type {Erased} */
  let plan;
  let isWide = option !== undefined;

  /** @param {import("../dialogs.js").Controls} controls */
  function content({ reload }) {
    const toggle = () => {
      isWide = !isWide;
      reload();
    };
    const going = countsIn([plan]);
    return [
      plan.shared_sessions.length > 0 && whatStays(plan.shared_sessions, everywhere?.label),
      h("p.strong.clamped", text),
      h("p", going ? `This erases ${going}. ${erasure.consequence}` : "No message or memory is left to erase."),
      plan.removed.map((text) => h("blockquote.text", text)),
      option && checkbox(option, { defaultChecked: true, onChange: toggle }),
      correctionsLost(plan.corrections),
      h("p.muted", "This cannot be undone."),
    ];
  }

  /** @param {Record<string, string>} values */
  async function submit({ others }) {
    const done = [await erase(false, isWide)];
    if (others && everywhere) done.push(await everywhere.erase());
    else if (others) {
      for (const session_id of plan.shared_sessions) {
        done.push(await api.deleteMemory({ ...scopeOf(owner), session_id }));
      }
    }
    const [gone, kept] = [countsIn(done), others ? [] : done[0].shared_sessions];
    if (!gone) return ALREADY_GONE;
    return `Erased ${gone}.${kept.length > 0 ? ` Others keep their copy of ${listed(kept)}.` : ""}`;
  }

  const load = async () => plan = await erase(true, isWide);
  ask({ title: `Forget ${what}?`, action: "Forget", tone: "danger", load, content, submit, next });
}

/** @param {string[]} sessions */
function whatStays(sessions, label = "Also erase all of those chats, for everyone in them") {
  return h(
    ".notice.stack",
    h("b", `What stays: the others' copies of ${counted(sessions.length, "group chat")}`),
    h("p", listed(sessions)),
    isLimitedToOwner() ? h("p", "A key to the whole scope can erase those too.") : checkbox(label, { name: "others" }),
  );
}

/** @param {string} label @param {object} properties */
function checkbox(label, properties) {
  return h("label.check", h("input", { type: "checkbox", ...properties }), label);
}

/** Such as "3 messages and 1 episode". Empty if there is nothing. @param {Erased[]} erasures */
function countsIn(erasures) {
  return listed(NOUNS.flatMap(([name, noun]) => {
    const count = erasures.reduce((sum, { counts }) => sum + counts[name], 0);
    return count > 0 ? counted(count, noun) : [];
  }));
}
