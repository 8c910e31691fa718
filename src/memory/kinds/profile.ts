import { z } from "zod";
import { formatTime } from "../time.ts";
import { optionalYamlText, optionalYamlTime, readFrontMatter, yamlList } from "./front_matter_values.ts";
import type { FileKind, MemoryRecord } from "./kind.ts";

/** `category` (explicit) or `trait` (implicit), `description`, `evidence`, and any keys of the user's own. */
export type ProfileItem = Record<string, unknown> & { description: string };

/** What is known about a user. Its id is the user's. */
export interface Profile extends MemoryRecord {
  summary: string;
  explicitInfo: ProfileItem[];
  implicitTraits: ProfileItem[];
  /** The time of the newest cell that it reflects. */
  timestamp: number;
  /** Rises with each change. */
  version: number;
  createdAt: number | null;
  updatedAt: number | null;
}

const items = yamlList(z.looseObject({ description: optionalYamlText }));

const frontMatterSchema = z.object({
  summary: optionalYamlText,
  explicit_info: items,
  implicit_traits: items,
  profile_timestamp_ms: z.coerce.number().default(0),
  version: z.coerce.number().default(0),
  created_at: optionalYamlTime,
  updated_at: optionalYamlTime,
});

export const profileKind: FileKind<Profile> = {
  layout: "file",
  name: "user_profile",
  tracks: ["user"],
  pattern: /^user\.md$/,
  pathOf: () => "user.md",

  read({ frontMatter }, _path, owner) {
    const keys = readFrontMatter(frontMatterSchema, frontMatter);
    return {
      id: owner.id,
      summary: keys.summary,
      explicitInfo: keys.explicit_info,
      implicitTraits: keys.implicit_traits,
      timestamp: keys.profile_timestamp_ms,
      version: keys.version,
      createdAt: keys.created_at,
      updatedAt: keys.updated_at,
    };
  },

  write: (profile, owner) => ({
    frontMatter: {
      id: `profile_${owner.id}`,
      type: "user_profile",
      schema_version: 1,
      user_id: owner.id,
      track: "user",
      summary: profile.summary,
      explicit_info: profile.explicitInfo,
      implicit_traits: profile.implicitTraits,
      profile_timestamp_ms: profile.timestamp,
      version: profile.version,
      created_at: profile.createdAt && formatTime(profile.createdAt, "UTC", "+00:00"),
      updated_at: profile.updatedAt && formatTime(profile.updatedAt, "UTC", "+00:00"),
    },
    body: `${profile.summary}\n`,
  }),
};
