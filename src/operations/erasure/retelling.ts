// What stays of a text when part of what it was made from is erased.

import { type Episode, type Fact, isCorrected, type Profile, type ProfileItem } from "../../memory/kinds/mod.ts";
import { wordsOf } from "../../memory/likeness.ts";
import { fullTextOf, type Message } from "../../memory/message.ts";
import { isUsersOwn, itemsOf } from "../../memory/profile_items.ts";
import { plainSummary, verbatimEpisode } from "../../memory/transcript.ts";

/** A profile item says what a fact says if the fact has this share of its words. */
const MIN_SHARED_WORDS = 0.6;
const SENTENCE_END = /(?<=\n|[.!?] |[。！？])/;

/**
 * An episode without some of its messages: the transcript of the rest, for a model to tell again. One that the
 * user corrected keeps their text, less each sentence with a word that only the erased messages had.
 */
export function retold(episode: Episode, erased: Message[], remaining: Message[], zone: string): Episode {
  const transcript = verbatimEpisode(episode.parentId!, remaining, zone);
  if (!isCorrected(episode)) return { ...episode, ...transcript, tags: episode.tags };

  const traces = wordsIn(erased).difference(wordsIn(remaining));
  const cleared = (text: string): string =>
    text.split(SENTENCE_END).filter((sentence) => !wordsOf(sentence).some((word) => traces.has(word))).join("").trim();
  const content = cleared(episode.content);
  const summary = cleared(episode.summary) === episode.summary ? episode.summary : plainSummary(content);
  return { ...episode, senderIds: transcript.senderIds, content, summary, subject: cleared(episode.subject) };
}

/**
 * The profile without the items that say what a deleted fact of their episode said, or the same object if none does.
 * Their origins stay, so they count as deleted by the user and extraction does not bring them back.
 */
export function withoutFacts(profile: Profile, factsByEpisode: ReadonlyMap<string, Fact[]>): Profile {
  const stays = (item: ProfileItem): boolean => {
    if (isUsersOwn(profile, item)) return true;
    const words = new Set(wordsOf(item.description));
    return profile.origins[item.item_id].episodes.flatMap((id) => factsByEpisode.get(id) ?? [])
      .every(({ text }) => words.intersection(new Set(wordsOf(text))).size < MIN_SHARED_WORDS * words.size);
  };
  if (itemsOf(profile).every(stays)) return profile;
  return {
    ...profile,
    explicitInfo: profile.explicitInfo.filter(stays),
    implicitTraits: profile.implicitTraits.filter(stays),
  };
}

function wordsIn(messages: readonly Message[]): Set<string> {
  return new Set(messages.flatMap((message) => wordsOf(fullTextOf(message))));
}
