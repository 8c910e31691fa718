// Applies a model's answer to a profile, within limits that the model cannot override.

import {
  type Episode,
  episodeKind,
  isPinned,
  isUsersOwn,
  type ItemList,
  itemOrigin,
  itemsOf,
  newItemId,
  opening,
  type OwnerMemory,
  type Profile,
  type ProfileItem,
  sketchesMatch,
  sketchOf,
  withoutItems,
  wordingOf,
} from "../../src/sdk/strategy.ts";

/** Extracted items beyond these make way for new ones, so that neither the profile nor its prompt grows for ever. */
const MAX_ITEMS: Record<ItemList, number> = { explicitInfo: 35, implicitTraits: 10 };
const MAX_FIELD_LENGTH = 500;

export interface Proposal {
  list: ItemList;
  fields: Record<string, string> & { description: string };
  pinned: boolean;
  episodes: Episode[];
  replaces: ProfileItem[];
}

/** When the newest conversation behind an item took place. */
function timeOfItem(memory: OwnerMemory, profile: Profile, { item_id }: ProfileItem): number {
  const episodes = profile.origins[item_id]?.episodes ?? [];
  return episodes.reduce((latest, id) => Math.max(latest, memory.get(episodeKind, id)?.timestamp ?? 0), 0);
}

/** Whether these episodes may take an item out. The user's own are fixed, and an old import outdates nothing newer. */
export function mayOutdate(memory: OwnerMemory, profile: Profile, episodes: Episode[], item: ProfileItem): boolean {
  const time = timeOfItem(memory, profile, item);
  return !isUsersOwn(profile, item) && episodes.some(({ timestamp }) => timestamp >= time);
}

export function withProposal(memory: OwnerMemory, profile: Profile, proposal: Proposal): Profile {
  const { list, episodes } = proposal;
  const fields = { ...proposal.fields };
  for (const key in fields) fields[key] = opening(fields[key], MAX_FIELD_LENGTH);
  const wording = wordingOf(fields.description);
  const replaced = itemsOf(profile).filter((item) =>
    proposal.replaces.some(({ item_id }) => item_id === item.item_id) ||
    (profile[list].includes(item) && wordingOf(item.description) === wording)
  );
  if (wording === "" || wasRejected(profile, fields.description)) return profile;
  if (!replaced.every((item) => mayOutdate(memory, profile, episodes, item))) return profile;

  // An update keeps its item's id and place, and may keep its words, so it keeps its episodes too.
  const updated = replaced.find((item) => profile[list].includes(item));
  const item = {
    ...fields,
    // A merge must not unpin an instruction. One that is withdrawn goes as obsolete.
    ...(proposal.pinned || replaced.some(isPinned)) && { pinned: true },
    item_id: updated?.item_id ?? newItemId(list),
  };
  const sources = [
    ...replaced.flatMap(({ item_id }) => profile.origins[item_id].episodes),
    ...episodes.map(({ id }) => id),
  ];
  const rest = withoutItems(
    profile,
    new Set(replaced.filter((other) => other !== updated).map(({ item_id }) => item_id)),
  );
  return {
    ...rest,
    [list]: updated ? rest[list].map((other) => other === updated ? item : other) : [...rest[list], item],
    origins: { ...rest.origins, [item.item_id]: itemOrigin(item, [...new Set(sources)]) },
  };
}

/** Whether it says what an item said before the user deleted or changed it. */
function wasRejected(profile: Profile, description: string): boolean {
  const untouched = new Set(
    itemsOf(profile).filter((item) => !isUsersOwn(profile, item)).map(({ item_id }) => item_id),
  );
  const sketch = sketchOf(description);
  return Object.entries(profile.origins).some(([id, origin]) =>
    !untouched.has(id) && sketchesMatch(origin.sketch, sketch)
  );
}

/** Drops the extracted items that have gone longest without support. What they said is still among the facts. */
export function withinLimits(memory: OwnerMemory, profile: Profile): Profile {
  const surplus = Object.entries(MAX_ITEMS).flatMap(([list, limit]) =>
    profile[list as ItemList].filter((item) => !isUsersOwn(profile, item) && !isPinned(item))
      .sort((a, b) => timeOfItem(memory, profile, b) - timeOfItem(memory, profile, a)).slice(limit)
  );
  return withoutItems(profile, new Set(surplus.map(({ item_id }) => item_id)));
}
