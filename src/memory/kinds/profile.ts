import { z } from "zod";
import { digest } from "../../support/hash.ts";
import { sketchOf } from "../likeness.ts";
import {
  optionalYamlText,
  optionalYamlTime,
  readFrontMatter,
  yamlList,
  yamlText,
  yamlTime,
} from "./front_matter_values.ts";
import type { FileKind, MemoryRecord } from "./kind.ts";

/** `category` (explicit) or `trait` (implicit), `description`, `evidence`, `pinned`, and any keys of the user's own. */
export type ProfileItem = Record<string, unknown> & { item_id: string; description: string };

export const ITEM_PREFIXES = { explicitInfo: "ei", implicitTraits: "it" } as const;
export type ItemList = keyof typeof ITEM_PREFIXES;

/** Where an extracted item came from, and what it was then. It outlives an item that the user edits or deletes. */
export interface ItemOrigin {
  episodes: string[];
  hash: string;
  sketch: string;
}

/** What is known about a user. Its id is the user's. */
export interface Profile extends MemoryRecord {
  summary: string;
  explicitInfo: ProfileItem[];
  implicitTraits: ProfileItem[];
  /** The language of the user's facts and profile. The first that is known stays, until someone edits it. */
  primaryLanguage: string | null;
  /** By item id. An item without one is the user's own. */
  origins: Record<string, ItemOrigin>;
  /** Episodes to read again: they supported an item that had to go. */
  reread: string[];
  /** The time of the newest cell that it reflects. */
  timestamp: number;
  /** Rises with each change. */
  version: number;
  createdAt: number | null;
  updatedAt: number | null;
}

/** The same in whatever order an editor leaves the keys. */
export function itemHash(item: ProfileItem): string {
  return digest(JSON.stringify(Object.entries(item).sort(([a], [b]) => a < b ? -1 : 1)));
}

export function itemOrigin(item: ProfileItem, episodes: string[]): ItemOrigin {
  return { episodes, hash: itemHash(item), sketch: sketchOf(item.description) };
}

/** An item that EverOS or a person wrote has no id. Its own words give it one, until the file is next written. */
function items(list: ItemList): z.ZodType<ProfileItem[]> {
  return yamlList(z.looseObject({ item_id: optionalYamlText, description: optionalYamlText })).transform((found) => {
    const taken = new Set<string>();
    return found.map((item) => {
      let id = item.item_id;
      while (id === "" || taken.has(id)) id = `${ITEM_PREFIXES[list]}_${digest(id + item.description, 24)}`;
      taken.add(id);
      return { ...item, item_id: id };
    });
  });
}

/** What EverOS and format 1 wrote for a profile without items. */
const PLACEHOLDER_SUMMARY = "(no summary)";

const originSchema = z.object({ episodes: yamlList(yamlText), hash: optionalYamlText, sketch: optionalYamlText });

const frontMatterSchema = z.object({
  summary: optionalYamlText,
  explicit_info: items("explicitInfo"),
  implicit_traits: items("implicitTraits"),
  primary_language: optionalYamlText,
  item_origins: z.record(z.string(), originSchema).nullish(),
  reread_episodes: yamlList(yamlText),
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
  // It stays. Each of its items has its own, in `origins`.
  inputs: () => ({}),

  read({ frontMatter }, _path, owner): Profile {
    const keys = readFrontMatter(frontMatterSchema, frontMatter);
    return {
      id: owner.id,
      summary: keys.summary === PLACEHOLDER_SUMMARY ? "" : keys.summary,
      explicitInfo: keys.explicit_info,
      implicitTraits: keys.implicit_traits,
      primaryLanguage: keys.primary_language || null,
      // EverOS writes no origins, and extracted all of its items.
      origins: keys.item_origins ?? Object.fromEntries(
        [...keys.explicit_info, ...keys.implicit_traits].map((item) => [item.item_id, itemOrigin(item, [])]),
      ),
      reread: keys.reread_episodes,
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
      primary_language: profile.primaryLanguage ?? undefined,
      profile_timestamp_ms: profile.timestamp,
      version: profile.version,
      created_at: yamlTime(profile.createdAt),
      updated_at: yamlTime(profile.updatedAt),
      item_origins: profile.origins,
      reread_episodes: profile.reread.length > 0 ? profile.reread : undefined,
    },
    body: `${profile.summary}\n`,
  }),
};
