import { z } from "zod";
import {
  type AgentCase,
  type CaseChanged,
  caseClustered,
  caseKind,
  clusterIdOf,
  clustersOf,
  defineStrategy,
  onEvent,
  opening,
  type Skill,
  skillKind,
} from "../src/sdk/strategy.ts";
import { ask, hasModel, numbered } from "./shared/asking.ts";
import { changedMeanwhile, perOwner, skip } from "./shared/owner_runs.ts";
import { isSubstantial, lessonSchema, saveLessons } from "./shared/skill_changes.ts";

const MAX_SKILLS = 10;
const MAX_EARLIER_CASES = 9;

export const extractAgentSkill = defineStrategy<CaseChanged>({
  name: "extract_agent_skill",
  description: "Adds to an agent's skills, or improves them, from a new case",
  triggers: [onEvent(caseClustered)],
  when: hasModel,
  maxRetries: 3,
  key: perOwner("skills"),

  async execute(run, context): Promise<void> {
    const { owner, caseId } = run.payload;
    const memory = await context.reader.open(owner);
    const agentCase = memory.get(caseKind, caseId);
    const cluster = clustersOf(memory, caseKind).find(({ id }) => id === clusterIdOf(memory, caseId));
    if (!context.chat || !agentCase || !cluster) return;

    const skills = memory.all(skillKind).filter(({ clusterId }) => clusterId === cluster.id)
      .sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0)).slice(0, MAX_SKILLS);
    const earlier = cluster.members.filter(({ id }) => skills.some(({ sourceCaseIds }) => sourceCaseIds.includes(id)))
      .slice(-MAX_EARLIER_CASES);
    const answer = await ask(run, context, {
      name: "agent_skills",
      schema: z.object({ skills: z.array(lessonSchema) }),
      slot: "skill_extract",
      placeholder: "case",
      context: contextOf(skills, earlier),
      data: textOf(agentCase),
    });

    const lessons = answer.skills.filter(({ content }) => isSubstantial(content));
    if (lessons.length < answer.skills.length) await skip(run, "skill_too_short");
    if (answer.skills.length === 0) await skip(run, "nothing_new");

    await run.commit("save", owner, async (draft) => {
      if (!await draft.unchanged(caseKind, agentCase, ...earlier) || !await draft.unchanged(skillKind, ...skills)) {
        throw changedMeanwhile();
      }
      await saveLessons(draft, context, { agentCase, clusterId: cluster.id, skills, lessons });
    });
  },
});

function textOf({ taskIntent, qualityScore, approach, keyInsight }: AgentCase): string {
  return `${taskIntent}\n\nQuality: ${qualityScore}\nApproach:\n${approach}\nInsight: ${keyInsight ?? "none"}`;
}

function contextOf(skills: Skill[], earlier: AgentCase[]): string {
  const known = numbered(
    skills.map(({ id, description, confidence, body }) => `${id} (confidence ${confidence}): ${description}\n${body}`),
  );
  const cases = earlier.map(({ taskIntent, qualityScore, keyInsight }) =>
    `- ${opening(`${taskIntent} (quality ${qualityScore}) ${keyInsight ?? ""}`, 600)}`
  );
  return `Skills:\n${known || "None."}\n\nEarlier cases:\n${cases.join("\n") || "None."}`;
}
