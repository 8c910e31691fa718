import { z } from "zod";
import { formatTime } from "../time.ts";
import { optionalYamlText, optionalYamlTime, readFrontMatter, yamlList, yamlText } from "./front_matter_values.ts";
import type { FileKind, MemoryRecord } from "./kind.ts";

/** A procedure that an agent learned from its cases. Its id is its name: a slug, as in its folder's name. */
export interface Skill extends MemoryRecord {
  /** The id that the API shows. It outlives a rename. */
  publicId: string;
  description: string;
  body: string;
  confidence: number;
  maturityScore: number;
  sourceCaseIds: string[];
  /** The users of those of its cases that were erased with their sessions. Erasing one of them erases it. */
  userIds?: string[];
  clusterId: string | null;
  createdAt: number | null;
  updatedAt: number | null;
}

/** A file in a skill's `references` folder. Its id is its path and its parent is the skill. */
export interface SkillReference extends MemoryRecord {
  parentId: string;
  text: string;
}

const frontMatterSchema = z.object({
  id: optionalYamlText,
  description: optionalYamlText,
  confidence: z.coerce.number().default(0.5),
  maturity_score: z.coerce.number().default(1),
  source_case_ids: yamlList(yamlText),
  user_ids: yamlList(yamlText),
  cluster_id: optionalYamlText,
  created_at: optionalYamlTime,
  updated_at: optionalYamlTime,
});

function skillNameIn(path: string): string {
  return path.split("/")[1].slice("skill_".length);
}

export const skillKind: FileKind<Skill> = {
  layout: "file",
  name: "agent_skill",
  tracks: ["agent"],
  pattern: /^skills\/skill_[^/]+\/SKILL\.md$/,
  pathOf: (skill) => `skills/skill_${skill.id}/SKILL.md`,
  inputs: ({ sourceCaseIds }) => ({ drawnFrom: sourceCaseIds }),

  read({ frontMatter, body }, path, owner): Skill {
    const keys = readFrontMatter(frontMatterSchema, frontMatter);
    const name = skillNameIn(path);
    return {
      id: name,
      publicId: keys.id || `${owner.id}_${name}`,
      description: keys.description,
      body: body.trimEnd(),
      confidence: keys.confidence,
      maturityScore: keys.maturity_score,
      sourceCaseIds: keys.source_case_ids,
      userIds: keys.user_ids,
      clusterId: keys.cluster_id || null,
      createdAt: keys.created_at,
      updatedAt: keys.updated_at,
    };
  },

  write: (skill, owner) => ({
    frontMatter: {
      id: skill.publicId,
      type: "agent_skill",
      schema_version: 1,
      agent_id: owner.id,
      track: "agent",
      name: skill.id,
      description: skill.description,
      confidence: skill.confidence,
      maturity_score: skill.maturityScore,
      source_case_ids: skill.sourceCaseIds,
      ...skill.userIds?.length ? { user_ids: skill.userIds } : {},
      cluster_id: skill.clusterId,
      created_at: skill.createdAt && formatTime(skill.createdAt, "UTC", "+00:00"),
      updated_at: skill.updatedAt && formatTime(skill.updatedAt, "UTC", "+00:00"),
    },
    body: `${skill.body}\n`,
  }),
};

export const skillReferenceKind: FileKind<SkillReference> = {
  layout: "file",
  name: "skill_reference",
  tracks: ["agent"],
  pattern: /^skills\/skill_[^/]+\/references\/[^/]+\.md$/,
  plain: true,
  pathOf: (reference) => reference.id,
  inputs: ({ parentId }) => ({ belongsTo: parentId }),
  read: ({ body }, path) => ({ id: path, parentId: skillNameIn(path), text: body.trimEnd() }),
  write: (reference) => ({ frontMatter: {}, body: `${reference.text}\n` }),
};
