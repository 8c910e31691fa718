// A user's conversations and facts, by day.

import { forgetEpisode } from "../actions/forget.js";
import { episodeAt } from "../actions/targets.js";
import { api } from "../api.js";
import { mayWrite } from "../caller.js";
import { report } from "../dialogs.js";
import { h } from "../dom.js";
import { clock, counted, day, moment } from "../format.js";
import { badge, button, empty, pager } from "../parts.js";
import { hrefOf, hrefWith, pageOf } from "../routing.js";
import { bubble, factLine } from "./memory.js";

/** @import { Output } from "everkeep/client" */
/** @import { Place, User } from "../routing.js" */

/** So many open conversations stand above the episodes. The rest are a link away. */
const OPEN_SHOWN = 3;

/** @param {User} user @param {Place} place */
export async function timelineTab(user, place) {
  const page = pageOf(place);
  if (place.only === "open") {
    const { conversations, total_count } = await api.listOpen({ ...user, page });
    return [
      h("a", { href: hrefWith({ only: "", page: "" }) }, "Show the episodes too"),
      conversations.map((conversation) => openCard(user, conversation)),
      pager(total_count, page),
    ];
  }
  // In this order, a conversation that closes meanwhile is in one of the two, or for a moment in both.
  const open = await api.listOpen({ ...user, page_size: OPEN_SHOWN });
  const { episodes, total_count } = await api.get({ ...user, memory_type: "episode", page });
  if (total_count + open.total_count === 0) {
    return empty("Nothing is remembered", "A conversation appears here with its first message.");
  }
  return [
    page === 1 && open.conversations.map((conversation) => openCard(user, conversation)),
    page === 1 && open.total_count > OPEN_SHOWN &&
    h("a", { href: hrefWith({ only: "open" }) }, `All ${counted(open.total_count, "open conversation")}`),
    byDay(episodes, (episode) => episodeCard(user, episode)),
    pager(total_count, page),
  ];
}

/** @param {User} user @param {number} page */
export async function factsTab(user, page) {
  const { facts, total_count } = await api.listFacts({ ...user, include_superseded: true, page });
  if (total_count === 0) return empty("No facts yet", "A chat model draws them from episodes, if [llm] names one.");
  return [byDay(facts, (fact) => h(".card.slim", { key: fact.id }, factLine(user, fact))), pager(total_count, page)];
}

/** @param {User} user @param {number} page */
export async function forgottenTab(user, page) {
  const { forgotten, total_count } = await api.listForgotten({ ...user, page });
  if (total_count === 0) {
    return empty("Nothing is hidden", "What a user asks the assistant to forget is hidden, and can be restored here.");
  }
  /** @param {string} id */
  const restore = (id) => report(() => api.restoreForgotten({ ...user, id }).then(() => "It is recalled again."));
  const requests = byDay(forgotten, ({ id, episode_id, restored_at, facts, messages }) =>
    h(
      ".card",
      { key: id },
      [...facts, ...messages].map(({ content }) => h("blockquote.text", content)),
      h(
        ".row",
        restored_at ? badge(`restored ${moment(restored_at)}`, "good") : badge("hidden", "warning"),
        h("a.small.grow", { href: hrefOf("memory", { ...user, type: "episode", id: episode_id }) }, "Where they asked"),
        !restored_at && mayWrite() && button("Restore", () => restore(id), "quiet"),
      ),
    ));
  return [requests, pager(total_count, page)];
}

/**
 * @template {{ timestamp: string }} Memory
 * @param {Memory[]} memories
 * @param {(memory: Memory) => import("../dom.js").Content} show
 */
export function byDay(memories, show) {
  return [...Map.groupBy(memories, ({ timestamp }) => day(timestamp))]
    .map(([date, ofDay]) => h("section.day", { key: date }, h("h3", date), h(".stack", ofDay.map(show))));
}

/** @param {User} user @param {Output<"listOpen">["conversations"][number]} conversation */
function openCard(user, { id, session_id, shared, message_count, messages }) {
  const close = () =>
    report(async () => {
      const { status } = await api.flush({ ...user, session_id });
      if (status === "queued") return "Closed. Its episode is on its way.";
      return status === "extracted" ? "Closed, and kept as an episode." : "It had closed already.";
    });
  return h(
    "section.card.open",
    { key: id },
    h(
      ".row",
      h("h2", "Open conversation"),
      badge(session_id),
      shared && badge("group chat", "info"),
      h("span.grow"),
      mayWrite() && button("Close now", close, "quiet"),
      forgetEpisode(user, id),
    ),
    message_count > messages.length &&
      h("a.small", { href: hrefOf("memory", { ...user, type: "episode", id }) }, `All ${message_count} messages`),
    messages.map((message) => bubble(message, { owner: user, within: episodeAt(user, id) })),
  );
}

/** @param {User} user @param {Output<"get">["episodes"][number]} episode */
function episodeCard(user, episode) {
  const { id, subject, summary, timestamp, session_id, atomic_facts, verbatim, edited_at, tags } = episode;
  return h(
    "a.card",
    { key: id, href: hrefOf("memory", { ...user, type: "episode", id }) },
    h(".row.spread", h("h2", subject || "Untitled"), h("span.muted.small", clock(timestamp))),
    h("p.clamped", summary || episode.episode),
    h(
      ".row",
      badge(session_id ?? "merged"),
      atomic_facts.length > 0 && badge(counted(atomic_facts.length, "fact"), "good"),
      verbatim && badge("verbatim"),
      edited_at && badge("corrected", "warning"),
      tags.map((tag) => badge(`#${tag}`, "info")),
    ),
  );
}
