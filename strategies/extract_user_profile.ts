import { z } from "zod";
import {
  asServed,
  awaitsProfile,
  contentHash,
  type Context,
  defineStrategy,
  type Episode,
  episodeKind,
  formatDate,
  isDone,
  isNarrated,
  isUsersOwn,
  type ItemList,
  itemsOf,
  onEvent,
  opening,
  type Owner,
  type OwnerMemory,
  type Profile,
  type ProfileItem,
  profileKind,
  profileOutdated,
  profileWritten,
  type PromptOverrides,
  receiptFor,
  receiptKind,
  revised,
  type Run,
  soundProfile,
  withoutItems,
} from "../src/sdk/strategy.ts";
import { askInParts, isUnanswerable, numbered, numbers, picked } from "./shared/asking.ts";
import { calendarNote, languageNote, languageOf, nameOfOwner } from "./shared/material.ts";
import { changedMeanwhile, ON_EPISODE_NARRATED, perOwner } from "./shared/owner_runs.ts";
import { mayOutdate, withinLimits, withProposal } from "./shared/profile_changes.ts";

const EPISODES_PER_CALL = 8;
const MAX_SHOWN_ITEMS = 60;
/** Items are asked to be one short sentence. */
const SHOWN_LENGTH = 120;

const support = { evidence: z.string(), conversations: numbers, replaces: numbers };
const pinned = z.boolean().default(false);
const answerSchema = z.object({
  explicit_info: z.array(z.object({ category: z.string(), description: z.string(), pinned, ...support })),
  implicit_traits: z.array(z.object({ trait: z.string(), description: z.string(), basis: z.string(), ...support })),
  obsolete: numbers,
});

interface Payload {
  owner: Owner;
  verbatim?: boolean;
  prompts?: PromptOverrides;
}

export const extractUserProfile = defineStrategy<Payload>({
  name: "extract_user_profile",
  description: "Brings a user's profile up to date with the episodes that it has not read",
  ...ON_EPISODE_NARRATED,
  triggers: [...ON_EPISODE_NARRATED.triggers, onEvent(profileOutdated)],
  key: perOwner("profile"),
  // What is unread follows from the files, so one run can stand for a whole burst.
  coalesce: true,
  delayMs: 1000,

  async execute(run, context): Promise<void> {
    if (!context.chat) return;
    const unread = unreadEpisodes(await context.reader.open(run.payload.owner));
    const batches = [...Map.groupBy(unread, (_, at) => Math.floor(at / EPISODES_PER_CALL)).values()];
    const failures: Error[] = [];
    for (const batch of batches) {
      await read(run, context, batch).catch((error) => {
        if (!isUnanswerable(error)) throw error;
        // One episode that the model chokes on must not keep the others out.
        if (batch.length > 1) batches.push(...batch.map((episode) => [episode]));
        else failures.push(error);
      });
    }
    if (failures.length > 0) throw failures[0];
  },
});

/** Oldest first, and without what the user asked to have forgotten. */
function unreadEpisodes(memory: OwnerMemory): Episode[] {
  const reread = new Set(soundProfile(memory).reread);
  return memory.all(episodeKind).map((episode) => asServed(memory, episode)).filter(({ content }) => content !== "")
    .filter((episode) => reread.has(episode.id) || (isNarrated(episode) && awaitsProfile(memory, episode)))
    .sort((a, b) => a.timestamp - b.timestamp);
}

async function read(run: Run<Payload>, context: Context, batch: Episode[]): Promise<void> {
  const { owner } = run.payload;
  const zone = context.settings.memory.timezone;
  const memory = await context.reader.open(owner);
  const before = soundProfile(memory);
  const shown = itemsOf(before).slice(0, MAX_SHOWN_ITEMS);
  const episodes = batch.toReversed();
  const items = numbered(
    shown.map((item) => `${isUsersOwn(before, item) ? "(fixed) " : ""}${opening(item.description, SHOWN_LENGTH)}`),
  );
  const notes = calendarNote(episodes.map(({ timestamp }) => timestamp), zone) + languageNote(memory);
  const answers = await askInParts(run, context, {
    name: "profile",
    schema: answerSchema,
    slot: "profile_extract",
    placeholder: "conversations",
    context: `${notes}\nThe profile of ${nameOfOwner(memory, episodes)}:\n${items || "Empty."}`,
    data: numbered(episodes.map(({ timestamp, content }) => `(${formatDate(timestamp, zone)}) ${content}`)),
  });

  await run.commit(`save ${episodes[0].id} over version ${before.version}`, owner, async (draft) => {
    const memory = await draft.memory();
    const current = soundProfile(memory);
    const ids = new Set(itemsOf(current).map(({ item_id }) => item_id));
    if (
      !episodes.every((episode) => isStillServed(memory, episode)) || shown.some(({ item_id }) => !ids.has(item_id))
    ) {
      throw changedMeanwhile();
    }
    const changed = answers.reduce((profile, answer) => withAnswer(memory, profile, answer, episodes, shown), current);
    await draft.put(
      profileKind,
      revised({
        ...withinLimits(memory, changed),
        primaryLanguage: languageOf(memory),
        timestamp: Math.max(current.timestamp, episodes[0].timestamp),
        reread: current.reread.filter((id) => !episodes.some((episode) => episode.id === id)),
      }, context.clock.now()),
    );
    for (const episode of episodes) {
      if (!isDone(memory, "profile", episode)) await draft.add(receiptKind, receiptFor("profile", episode));
    }
    draft.emit(profileWritten, { owner });
  });
}

function isStillServed(memory: OwnerMemory, { id, content, deprecatedBy }: Episode): boolean {
  const now = memory.get(episodeKind, id);
  return now?.deprecatedBy === deprecatedBy && contentHash(asServed(memory, now).content) === contentHash(content);
}

function withAnswer(
  memory: OwnerMemory,
  profile: Profile,
  answer: z.output<typeof answerSchema>,
  episodes: Episode[],
  shown: ProfileItem[],
): Profile {
  const obsolete = new Set(picked(shown, answer.obsolete).map(({ item_id }) => item_id));
  const outdated = itemsOf(profile).filter((item) =>
    obsolete.has(item.item_id) && mayOutdate(memory, profile, episodes, item)
  );
  let changed = withoutItems(profile, new Set(outdated.map(({ item_id }) => item_id)));
  const lists = {
    explicitInfo: answer.explicit_info,
    implicitTraits: answer.implicit_traits.map((trait) => ({ ...trait, pinned: false })),
  };
  for (const list of Object.keys(lists) as ItemList[]) {
    for (const { conversations, replaces, pinned, ...fields } of lists[list]) {
      // An item that cites nothing may come from any of them, and has to go with any of them.
      const cited = picked(episodes, conversations);
      const proposal = {
        list,
        fields,
        pinned,
        episodes: cited.length > 0 ? cited : episodes,
        replaces: picked(shown, replaces),
      };
      changed = withProposal(memory, changed, proposal);
    }
  }
  return changed;
}
