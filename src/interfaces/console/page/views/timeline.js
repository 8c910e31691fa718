import { post } from "../api.js";
import { h } from "../dom.js";
import { clock, counted, day } from "../format.js";
import { badge, empty, pager } from "../parts.js";
import { hrefOf } from "../routing.js";
import { factLine } from "./memory.js";

export async function timelineTab(owner, { page }) {
  const { episodes, total_count } = await post("/memory/get", { ...owner, memory_type: "episode", page });
  if (total_count === 0) {
    return empty(
      "No episodes yet",
      "A conversation becomes one when it is flushed, or five minutes after it stops. Search finds its messages already.",
    );
  }
  return [byDay(episodes, (episode) => episodeCard(owner, episode)), pager(total_count, page)];
}

export async function factsTab(owner, { page }) {
  const { facts, total_count } = await post("/memory/facts", { ...owner, include_superseded: true, page });
  if (total_count === 0) {
    return empty("No facts yet", "Facts are drawn from episodes by a chat model. Set one in [llm].");
  }
  return [byDay(facts, (fact) => h(".card.slim", factLine(owner, fact))), pager(total_count, page)];
}

export function byDay(memories, show) {
  const days = Map.groupBy(memories, ({ timestamp }) => day(timestamp));
  return h(".timeline", [...days].map(([date, ofDay]) => [h("h3", date), h(".stack", ofDay.map(show))]));
}

function episodeCard(
  owner,
  { id, subject, summary, episode, timestamp, session_id, atomic_facts, verbatim, edited_at, tags },
) {
  return h(
    "a.card",
    { href: hrefOf("memory", { ...owner, type: "episode", id }) },
    h(".row.spread", h("h2", subject || "Untitled"), h("span.muted.small", clock(timestamp))),
    h("p.clamped", summary || episode),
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
