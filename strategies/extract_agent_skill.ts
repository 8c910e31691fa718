import { z } from "zod";
import {
  type AgentCase,
  type CaseChanged,
  caseClustered,
  caseKind,
  clusterIdOf,
  clustersOf,
  defineStrategy,
  type Draft,
  onEvent,
  opening,
  receiptKind,
  type Skill,
  skillKind,
  slug,
} from "../src/strategy_api.ts";
import { ask, hasModel, numbered, picked, share } from "./shared/asking.ts";
import { changedMeanwhile, ownerLabels, perOwner } from "./shared/owner_runs.ts";

const MAX_SKILLS = 10;
const MAX_EARLIER_CASES = 9;
const MIN_BODY = { lines: 5, length: 50 };

const lessonSchema = z.object({
  updates: z.int().nullable().default(null),
  name: z.string(),
  description: z.string(),
  content: z.string(),
  confidence: z.number().default(0.5),
});

export const extractAgentSkill = defineStrategy<CaseChanged>({
  name: "extract_agent_skill",
  description: "Adds to an agent's skills, or improves them, from a new case",
  triggers: [onEvent(caseClustered)],
  when: hasModel,
  maxRetries: 3,
  key: perOwner("skills"),
  labels: ownerLabels,

  async execute(run, services) {
    const { owner, caseId } = run.payload;
    const memory = await services.reader.open(owner);
    const agentCase = memory.get(caseKind, caseId);
    const cluster = clustersOf(memory, caseKind).find(({ id }) => id === clusterIdOf(memory, caseId));
    if (!services.chat || !agentCase || !cluster) return;

    const skills = memory.all(skillKind).filter(({ clusterId }) => clusterId === cluster.id)
      .sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0)).slice(0, MAX_SKILLS);
    const earlier = cluster.members.filter(({ id }) => skills.some(({ sourceCaseIds }) => sourceCaseIds.includes(id)))
      .slice(-MAX_EARLIER_CASES);
    const answer = await ask(run, services, {
      name: "agent_skills",
      schema: z.object({ skills: z.array(lessonSchema) }),
      slot: "skill_extract",
      placeholder: "case",
      context: contextOf(skills, earlier),
      data: textOf(agentCase),
    });

    await run.commit("save", owner, async (draft) => {
      if (!await draft.unchanged(caseKind, agentCase, ...earlier) || !await draft.unchanged(skillKind, ...skills)) {
        throw changedMeanwhile();
      }
      const folder = services.folders.find(owner)!;
      const taken = new Set((await draft.memory()).all(skillKind).map(({ id }) => id.toLowerCase()));
      const untouched = new Set(skills);
      for (const lesson of answer.skills.filter(({ content }) => isSubstantial(content))) {
        const name = slug(lesson.name.trim(), "unnamed");
        const isNamed = ({ id }: Skill): boolean => id.toLowerCase() === name.toLowerCase();
        const old = [...picked(skills, [lesson.updates]), ...skills.filter(isNamed)].find((skill) =>
          untouched.delete(skill)
        );
        const id = old && (isNamed(old) || hasUsersFiles(folder, old)) ? old.id : takeName(taken, name);
        if (old && old.id !== id) await draft.remove(skillKind, old.id);
        const now = services.clock.now();
        await draft.put(skillKind, {
          id,
          publicId: old?.publicId ?? await newSkillId(draft, agentCase),
          description: opening(lesson.description, 1000),
          body: lesson.content.trim(),
          confidence: share(lesson.confidence),
          maturityScore: 1,
          sourceCaseIds: [...new Set([...old?.sourceCaseIds ?? [], caseId])],
          clusterId: cluster.id,
          createdAt: old?.createdAt ?? now,
          updatedAt: now,
        });
      }
    });
  },
});

/** A name that no other skill has, even on a disk that ignores case. */
function takeName(taken: Set<string>, wanted: string): string {
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${[...wanted].slice(0, 45).join("")}_${number}`;
  taken.add(name.toLowerCase());
  return name;
}

/** A rename would part a skill from the references and scripts that were put beside it. */
function hasUsersFiles(agentFolder: string, skill: Skill): boolean {
  return [...Deno.readDirSync(`${agentFolder}/skills/skill_${skill.id}`)].length > 1;
}

/** It takes its receipt's date and number, which are never issued twice. */
async function newSkillId(draft: Draft, { id: parentId, timestamp }: AgentCase): Promise<string> {
  const { id } = await draft.add(receiptKind, { work: "skill", parentId, timestamp, basis: "", made: [], uses: [] });
  return `${draft.owner.id}_${id.replace(receiptKind.idPrefix, "sk")}`;
}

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

function isSubstantial(body: string): boolean {
  return body.trim().length >= MIN_BODY.length && body.trim().split("\n").length >= MIN_BODY.lines;
}
