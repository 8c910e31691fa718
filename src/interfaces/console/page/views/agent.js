import { forgetCase } from "../actions/forget.js";
import { api } from "../api.js";
import { h } from "../dom.js";
import { counted, percent, words } from "../format.js";
import { badge, empty, pager } from "../parts.js";
import { hrefOf } from "../routing.js";
import { byDay } from "./timeline.js";

/** @import { Agent } from "../routing.js" */

/** @param {Agent} agent @param {number} page */
export async function casesTab(agent, page) {
  const { agent_cases, total_count } = await api.get({ ...agent, memory_type: "agent_case", page });
  if (total_count === 0) {
    return empty("No cases yet", "A chat model writes one after a task with three or more rounds of tool calls.");
  }
  const cases = byDay(agent_cases, ({ id, task_intent, approach, key_insight, quality_score }) =>
    h(
      "section.card",
      { key: id },
      h("h2", task_intent),
      h("p.text", approach),
      key_insight && h("blockquote", key_insight),
      h(
        ".row",
        badge(`quality ${percent(quality_score)}`, "good"),
        sourcesLink(agent, "agent_case", id),
        forgetCase(agent, id),
      ),
    ));
  return [cases, pager(total_count, page)];
}

/** @param {Agent} agent @param {number} page */
export async function skillsTab(agent, page) {
  const { agent_skills, total_count } = await api.get({ ...agent, memory_type: "agent_skill", page });
  if (total_count === 0) return empty("No skills yet", "Skills are learned from this agent's cases.");
  const skills = agent_skills.map(({ id, name, description, content, confidence, source_case_ids }) =>
    h(
      "section.card",
      { key: id },
      h("h2", words(name)),
      h("p.muted", description),
      h("p.text", content),
      h(
        ".row",
        badge(`confidence ${percent(confidence)}`, "good"),
        badge(counted(source_case_ids.length, "case")),
        sourcesLink(agent, "agent_skill", id),
      ),
    )
  );
  return [skills, pager(total_count, page)];
}

/** @param {Agent} agent @param {string} type @param {string} id */
function sourcesLink(agent, type, id) {
  return h("a.small", { href: hrefOf("memory", { ...agent, type, id }) }, "Sources");
}
