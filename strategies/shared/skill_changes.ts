// Applies a model's answer to an agent's skills. The names that it chooses become folders, so none is trusted.

import { z } from "zod";
import {
  type AgentCase,
  type Context,
  type Draft,
  opening,
  receiptKind,
  type Skill,
  skillKind,
  slug,
} from "../../src/sdk/strategy.ts";
import { picked, share } from "./asking.ts";

const MIN_BODY = { lines: 5, length: 50 };

export const lessonSchema = z.object({
  updates: z.int().nullable().default(null),
  name: z.string(),
  description: z.string(),
  content: z.string(),
  confidence: z.number().default(0.5),
});

export interface Learning {
  agentCase: AgentCase;
  clusterId: string;
  /** The skills that the model was shown, in the order of their numbers. */
  skills: Skill[];
  lessons: z.output<typeof lessonSchema>[];
}

export async function saveLessons(draft: Draft, { reader, clock }: Context, learning: Learning): Promise<void> {
  const { agentCase, clusterId, skills, lessons } = learning;
  const taken = new Set((await draft.memory()).all(skillKind).map(({ id }) => id.toLowerCase()));
  const untouched = new Set(skills);
  for (const lesson of lessons) {
    const name = slug(lesson.name.trim(), "unnamed");
    const isNamed = ({ id }: Skill): boolean => id.toLowerCase() === name.toLowerCase();
    const old = [...picked(skills, [lesson.updates]), ...skills.filter(isNamed)].find((skill) => untouched.has(skill));
    if (old) untouched.delete(old);
    // A rename would part a skill from the references and scripts that were put beside it.
    const keepsName = old && (isNamed(old) || (await reader.skillFiles(draft.owner, old.id)).length > 1);
    const id = keepsName ? old.id : takeName(taken, name);
    if (old && old.id !== id) await draft.remove(skillKind, old.id);
    await draft.put(skillKind, {
      id,
      publicId: old?.publicId ?? await newSkillId(draft, agentCase),
      description: opening(lesson.description, 1000),
      body: lesson.content.trim(),
      confidence: share(lesson.confidence),
      maturityScore: 1,
      sourceCaseIds: [...new Set([...old?.sourceCaseIds ?? [], agentCase.id])],
      userIds: old?.userIds,
      clusterId,
      createdAt: old?.createdAt ?? clock.now(),
      updatedAt: clock.now(),
    });
  }
}

export function isSubstantial(body: string): boolean {
  return body.trim().length >= MIN_BODY.length && body.trim().split("\n").length >= MIN_BODY.lines;
}

/** A name that no other skill has, even on a disk that ignores case. */
function takeName(taken: Set<string>, wanted: string): string {
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${[...wanted].slice(0, 45).join("")}_${number}`;
  taken.add(name.toLowerCase());
  return name;
}

/** It takes its receipt's date and number, which are never issued twice. */
async function newSkillId(draft: Draft, { id: parentId, timestamp }: AgentCase): Promise<string> {
  const { id } = await draft.add(receiptKind, { work: "skill", parentId, timestamp, basis: "", made: [], uses: [] });
  return `${draft.owner.id}_${id.replace(receiptKind.idPrefix, "sk")}`;
}
