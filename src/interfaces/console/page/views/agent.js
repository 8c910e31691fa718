import { post } from "../api.js";
import { h } from "../dom.js";
import { counted, words } from "../format.js";
import { badge, card, empty, pager } from "../parts.js";
import { hrefOf } from "../routing.js";
import { byDay } from "./timeline.js";

const percent = (share) => `${Math.round(share * 100)}%`;

export async function casesTab(owner, { page }) {
  const { agent_cases, total_count } = await post("/memory/get", { ...owner, memory_type: "agent_case", page });
  if (total_count === 0) {
    return empty("No cases yet", "A chat model writes one after a task with three or more rounds of tool calls.");
  }
  const show = ({ id, task_intent, approach, key_insight, quality_score }) =>
    card(
      task_intent,
      h("p.text", approach),
      key_insight && h("blockquote", key_insight),
      h(".row", badge(`quality ${percent(quality_score)}`, "good"), sourcesLink(owner, "agent_case", id)),
    );
  return [byDay(agent_cases, show), pager(total_count, page)];
}

export async function skillsTab(owner, { page }) {
  const { agent_skills, total_count } = await post("/memory/get", { ...owner, memory_type: "agent_skill", page });
  if (total_count === 0) return empty("No skills yet", "Skills are learned from this agent's cases.");
  const show = ({ id, name, description, content, confidence, source_case_ids }) =>
    card(
      words(name),
      h("p.muted", description),
      h("p.text", content),
      h(
        ".row",
        badge(`confidence ${percent(confidence)}`, "good"),
        badge(counted(source_case_ids.length, "case")),
        sourcesLink(owner, "agent_skill", id),
      ),
    );
  return [agent_skills.map(show), pager(total_count, page)];
}

function sourcesLink(owner, type, id) {
  return h("a.small", { href: hrefOf("memory", { ...owner, type, id }) }, "Sources");
}
