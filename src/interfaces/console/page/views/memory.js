// One memory beside the messages that it came from, and what has happened to it.

import { correctEpisode, correctFact, correctMessage, correctProfileItem } from "../actions/correct.js";
import { forgetEpisode, forgetFact, forgetMessage, forgetProfileItem } from "../actions/forget.js";
import { textOf } from "../actions/targets.js";
import { api } from "../api.js";
import { h } from "../dom.js";
import { moment, words } from "../format.js";
import { backLink, badge, card, heading } from "../parts.js";
import { hrefBackTo, hrefOf, ownerOf, scopeOf } from "../routing.js";

/** @import { Input, Output } from "everkeep/client" */
/** @import { Message, MessageTarget, ProfileList } from "../actions/targets.js" */
/** @import { Owner, Place } from "../routing.js" */

const TITLES = {
  atomic_fact: "A fact",
  profile: "A profile item",
  agent_case: "A case",
  agent_skill: "A skill",
  episode: "An open conversation",
};

/** @param {Place} place */
export async function memoryView(place) {
  const { id = "", item_id } = place;
  const [owner, type] = [ownerOf(place), /** @type {keyof TITLES} */ (place.type)];
  /** @type {Input<"provenance">} */
  const within = { ...scopeOf(owner), memory_type: type, memory_id: id, item_id };
  const { episode, text, messages, history } = await api.provenance(within);
  const next = hrefBackTo("owner", owner);
  const placing = { tone: "plain", next, text };
  const list = /** @type {ProfileList} */ (place.list);
  const facts = episode?.atomic_facts ?? [];
  return [
    backLink(next, owner.user_id ?? owner.agent_id),
    heading(
      episode ? episode.subject || "Untitled" : TITLES[type],
      episode ? `${moment(episode.timestamp)} · ${id}` : id,
      type === "episode" && [episode && correctEpisode(owner, id, "plain"), forgetEpisode(owner, id, placing)],
      type === "atomic_fact" && [correctFact(owner, id, "plain"), forgetFact(owner, id, placing)],
      owner.user_id !== undefined && item_id && list &&
        [correctProfileItem(owner, list, item_id, "plain"), forgetProfileItem(owner, list, item_id, placing)],
    ),
    h(
      ".columns",
      h(
        ".stack",
        card(episode?.verbatim ? "Transcript" : "Memory", h("p.text", text)),
        episode?.reflect_state === "pending" && h("p.notice", "Its facts have yet to be drawn from the correction."),
        facts.length > 0 && card("Facts", facts.map((fact) => factLine(owner, fact))),
        card("History", history.length > 0 ? history.map(happening) : h("p.muted", "Unchanged since it was written.")),
      ),
      card(
        "Source messages",
        messages.map((message) => bubble(message, { owner: holderOf(message, messages, owner), within })),
        messages.length === 0 && h("p.muted", "None are kept for this memory, or your key does not reach them."),
      ),
    ),
  ];
}

/** What an agent has learned from is its users'. @param {Message} message @param {Message[]} all @param {Owner} owner */
function holderOf({ session_id }, all, owner) {
  const speaker = owner.agent_id && all.find((other) => other.session_id === session_id && other.role === "user");
  return speaker ? { ...scopeOf(owner), user_id: speaker.sender_id } : owner;
}

/** @param {Owner} owner @param {{ id: string, content: string, superseded_by: string | null }} fact */
export function factLine(owner, { id, content, superseded_by }) {
  const href = hrefOf("memory", { ...owner, type: "atomic_fact", id });
  return h(
    ".line",
    { key: id },
    h(superseded_by ? "a.plain.grow.superseded" : "a.plain.grow", { href }, content),
    h(
      ".row",
      superseded_by && badge("superseded", "warning"),
      correctFact(owner, id),
      forgetFact(owner, id, { text: content }),
    ),
  );
}

/** @param {Output<"provenance">["history"][number]} happening */
function happening({ event, at, content, fields, rating, note }) {
  return h(
    ".line",
    badge(words(event), "info"),
    h("span.grow", [content, fields?.join(", "), rating, note].filter(Boolean).join(" · ")),
    h("span.muted.small", moment(at)),
  );
}

/** @param {Message} message @param {Omit<MessageTarget, "id" | "session_id">} where */
export function bubble(message, where) {
  const { id, session_id, role, sender_id, sender_name, timestamp } = message;
  const target = { ...where, id, session_id };
  const calls = /** @type {{ function: { name: string, arguments: string } }[] | null} */ (message.tool_calls);
  return h(
    `.bubble.${role}`,
    { key: `${session_id} ${id}` },
    h(
      ".row",
      h("b", sender_name ?? sender_id),
      h("span.muted.small.grow", moment(timestamp)),
      h(".row", correctMessage(target), forgetMessage(target)),
    ),
    h("p.text", textOf(message)),
    calls?.map((call) => h("pre", `${call.function.name}(${call.function.arguments})`)),
  );
}
