// Changes to a profile that need no model.

import { randomHex } from "../support/hash.ts";
import {
  episodeKind,
  isCorrected,
  ITEM_PREFIXES,
  itemHash,
  type ItemList,
  type Profile,
  type ProfileItem,
  profileKind,
} from "./kinds/mod.ts";
import { sketchOf } from "./likeness.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { isDone } from "./receipts.ts";
import { asServed, currentEpisode } from "./visibility.ts";

export function newItemId(list: ItemList): string {
  return `${ITEM_PREFIXES[list]}_${randomHex(24)}`;
}

export function emptyProfile(userId: string): Profile {
  const lists = { explicitInfo: [], implicitTraits: [], primaryLanguage: null, origins: {}, reread: [] };
  return { id: userId, summary: "", ...lists, timestamp: 0, version: 0, createdAt: null, updatedAt: null };
}

export function itemsOf(profile: Profile): ProfileItem[] {
  return [...profile.explicitInfo, ...profile.implicitTraits];
}

/** Whether the user wrote or changed it, by route or by hand. Extraction leaves such an item alone. */
export function isUsersOwn(profile: Profile, item: ProfileItem): boolean {
  return profile.origins[item.item_id]?.hash !== itemHash(item);
}

/** A standing instruction to the assistant. It never makes way for other items, and `recall` packs it first. */
export function isPinned(item: ProfileItem): boolean {
  return item.pinned === true;
}

/** A changed profile as it is saved: with its summary, version and times. */
export function revised(profile: Profile, now: number): Profile {
  const summary = itemsOf(profile)[0]?.description ?? "";
  return { ...profile, summary, version: profile.version + 1, createdAt: profile.createdAt ?? now, updatedAt: now };
}

/** Takes out items and the record of where they came from, so that they do not count as deleted by the user. */
export function withoutItems(profile: Profile, ids: ReadonlySet<string>): Profile {
  return {
    ...profile,
    explicitInfo: profile.explicitInfo.filter(({ item_id }) => !ids.has(item_id)),
    implicitTraits: profile.implicitTraits.filter(({ item_id }) => !ids.has(item_id)),
    origins: Object.fromEntries(Object.entries(profile.origins).filter(([id]) => !ids.has(id))),
  };
}

/**
 * The profile without what it drew from episodes that are `void`, or the same object if that is nothing. An item's
 * other episodes are marked to be read again. An item that the user reworded stays, without its evidence.
 */
export function withoutEpisodes(profile: Profile, isVoid: (episodeId: string) => boolean): Profile {
  const originOf = (item: ProfileItem): string[] => profile.origins[item.item_id]?.episodes ?? [];
  const tainted = itemsOf(profile).filter((item) => originOf(item).some(isVoid));
  if (tainted.length === 0) return profile;
  const reworded = tainted.filter((item) => profile.origins[item.item_id].sketch !== sketchOf(item.description));
  const dropped = tainted.filter((item) => !reworded.includes(item));
  const rest = withoutItems(profile, new Set(dropped.map(({ item_id }) => item_id)));
  for (const { item_id } of reworded) rest.origins[item_id] = { ...rest.origins[item_id], episodes: [] };
  const cleaned = (item: ProfileItem): ProfileItem => {
    const { evidence: _evidence, basis: _basis, ...own } = item;
    return reworded.includes(item) ? own : item;
  };
  return {
    ...rest,
    explicitInfo: rest.explicitInfo.map(cleaned),
    implicitTraits: rest.implicitTraits.map(cleaned),
    reread: [...new Set([...profile.reread, ...dropped.flatMap(originOf)])].filter((id) => !isVoid(id)),
  };
}

/** The stored profile, less what it drew from episodes that have since been removed, corrected or partly forgotten. */
export function soundProfile(memory: OwnerMemory): Profile {
  return withoutEpisodes(memory.get(profileKind, memory.owner.id) ?? emptyProfile(memory.owner.id), (id) => {
    const episode = memory.get(episodeKind, id);
    if (!episode || !isDone(memory, "profile", asServed(memory, episode))) return true;
    const current = currentEpisode(memory, episode);
    return current !== undefined && current !== episode && isCorrected(current);
  });
}
