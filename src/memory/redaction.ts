// What stays of a text when part of what it was made from is erased. No model is asked, so it errs towards taking more.

import { digest } from "../support/hash.ts";
import {
  type AgentCase,
  type Episode,
  type Fact,
  isCorrected,
  type Profile,
  type ProfileItem,
  type Skill,
} from "./kinds/mod.ts";
import { wordsOf } from "./likeness.ts";
import { fullTextOf, type Message } from "./message.ts";
import { isUsersOwn, itemsOf } from "./profile_items.ts";
import {
  closestSentences,
  namesIn,
  sentencesOf,
  sentencesSaying,
  subjectWordsOf,
  withoutSentences,
} from "./sentences.ts";
import { withoutRecalledContext } from "./text.ts";
import { plainSummary, verbatimEpisode } from "./transcript.ts";

/** A profile item says what a fact says if the fact has this share of its words. */
const MIN_SHARED_WORDS = 0.6;
/** So many words in a row are a quotation. */
const QUOTED_WORDS = 4;

/** With `wordings`, which has a new text under the digest of each present one, only the earlier words go. */
export interface OneMessage {
  messageId: string;
  wordings?: Record<string, string>;
}

/** Messages expire by their own `expiresAt`, or by having been said before the retention period began. */
export interface Expiry {
  now: number;
  saidBefore: number | null;
}

/** A message's text once these are erased. Null if all of it goes. */
export function textLeftOf(message: Message, erased: OneMessage | Expiry): string | null {
  const { messageId, text, toolCalls, timestamp, expiresAt } = message;
  if ("now" in erased) {
    return (expiresAt ?? Infinity) <= erased.now || timestamp < (erased.saidBefore ?? -Infinity) ? null : text;
  }
  if (messageId !== erased.messageId) return text;
  const left = erased.wordings ? erased.wordings[digest(text)] ?? text : null;
  return left === "" && text !== "" && !toolCalls ? null : left;
}

/** A cell's messages before and after an erasure. */
export class Redaction {
  /** The words that only the erased text had. */
  readonly #withdrawn: Set<string>;

  /** `statements` are erased too, wherever they are said. */
  constructor(
    private readonly before: readonly Message[],
    readonly after: readonly Message[],
    private readonly statements: readonly string[],
  ) {
    this.#withdrawn = wordsIn(before.map(fullTextOf)).difference(
      wordsIn(after.map(fullTextOf).map(withoutRecalledContext)),
    );
  }

  /** Without each sentence that has a withdrawn word, or makes an erased statement. */
  cleared(text: string): string {
    const stating = this.statements.flatMap((statement) => sentencesSaying(sentencesOf(text), statement));
    return withoutSentences(text, (sentence) => stating.includes(sentence) || this.#repeats(sentence));
  }

  /** The transcript of what is left, for a model to narrate again. A text that no model can give back is kept, cleared. */
  episode(episode: Episode, zone: string, ownHeadings: readonly string[]): Episode {
    const transcript = this.after.length > 0 ? verbatimEpisode(episode.parentId!, this.after, zone) : episode;
    const heading = (key: "subject" | "summary", otherwise: string): string =>
      this.cleared(episode[key]) === episode[key] ? episode[key] : otherwise;
    if (transcript !== episode && !isCorrected(episode)) {
      const own = (["subject", "summary"] as const).filter((key) => ownHeadings.includes(key));
      const headings = Object.fromEntries(own.map((key) => [key, heading(key, transcript[key])]));
      return { ...episode, ...transcript, ...headings, tags: episode.tags, editedAt: episode.editedAt };
    }
    const content = [this.cleared(episode.content), ...this.#newSentences()].join(" ").trim();
    const [subject, summary] = [this.cleared(episode.subject), heading("summary", plainSummary(content))];
    return { ...episode, senderIds: transcript.senderIds, content, subject, summary };
  }

  /** Whether the sentences that a fact was drawn from are all still there. `content` is its episode's. */
  leaves(fact: Fact, content: { before: string; after: string }): boolean {
    const cited = (messages: readonly Message[]): string[] =>
      messages.filter(({ messageId }) => fact.messageIds.includes(messageId)).map(({ text }) => text);
    const [before, after] = fact.messageIds.length > 0
      ? [cited(this.before), cited(this.after)]
      : [[content.before], [content.after]];
    if (before.length === 0 || after.length < before.length || this.cleared(fact.text) !== fact.text) return false;
    const basis = closestSentences(before.flatMap(sentencesOf), fact.text);
    return (basis.length > 0 ? basis : before).every((said) => after.some((text) => text.includes(said.trim())));
  }

  #repeats(text: string): boolean {
    return !subjectWordsOf(text).isDisjointFrom(this.#withdrawn);
  }

  #newSentences(): string[] {
    const [before, after] = [this.before, this.after]
      .map((messages) => new Set(messages.flatMap(({ text }) => sentencesOf(text)).map((one) => one.trim())));
    return [...after.difference(before)];
  }
}

/**
 * Tests for a sentence, given the texts known to make a statement: whether it is one of theirs that do, and whether it
 * repeats a name or a number from those. Where no word is shared, as across languages, all of theirs are meant.
 */
export function tracesOf(
  statement: string,
  stating: readonly string[],
): Record<"isMeant" | "repeatsName", (sentence: string) => boolean> {
  const all = stating.flatMap((text) => sentencesOf(text));
  const closest = closestSentences(all, statement);
  const meant = closest.length > 0 ? closest : all;
  const names = namesIn(meant.join("\n")).intersection(subjectWordsOf(statement));
  return {
    isMeant: (sentence) => meant.some((one) => one.trim() === sentence.trim()),
    repeatsName: (sentence) => !subjectWordsOf(sentence).isDisjointFrom(names),
  };
}

/** The sentences of a cell's messages that make a statement or, in any later reply, repeat a name from it. */
export function sentencesStating<T extends Message>(statement: string, stating: T[], cell: T[]): Map<T, string[]> {
  const { isMeant, repeatsName } = tracesOf(statement, stating.map(({ text }) => text));
  const first = cell.findIndex(({ text }) => sentencesOf(text).some(isMeant));
  return new Map(cell.map((message, at) => {
    const isReply = at >= first && message.role !== "user";
    return [message, sentencesOf(message.text).filter((one) => isMeant(one) || (isReply && repeatsName(one)))];
  }));
}

/**
 * The profile without the items that say what a deleted fact of their episode said, or the same object if none does.
 * Their origins stay, so they count as deleted by the user and extraction does not bring them back.
 */
export function withoutFacts(profile: Profile, factsByEpisode: ReadonlyMap<string, Fact[]>): Profile {
  const stays = (item: ProfileItem): boolean => {
    if (isUsersOwn(profile, item)) return true;
    const { episodes } = profile.origins[item.item_id];
    const words = new Set(wordsOf(item.description));
    return (episodes.length > 0 ? episodes : [...factsByEpisode.keys()]).flatMap((id) => factsByEpisode.get(id) ?? [])
      .every(({ text }) => words.intersection(new Set(wordsOf(text))).size < MIN_SHARED_WORDS * words.size);
  };
  if (itemsOf(profile).every(stays)) return profile;
  return {
    ...profile,
    explicitInfo: profile.explicitInfo.filter(stays),
    implicitTraits: profile.implicitTraits.filter(stays),
  };
}

/** Hashes of those of a skill's lines that quote none of the messages, or only what other cases say too. */
export function unquotingLines(skill: Skill, messages: readonly Message[], otherCases: readonly AgentCase[]): string[] {
  const said = new Set(
    messages.filter(({ role }) => role !== "assistant").flatMap(({ text }) => {
      const words = wordsOf(text);
      return [...namesIn(text), ...runsOf(words, Math.max(2, Math.min(words.length, QUOTED_WORDS)))];
    }),
  );
  const known = new Set(otherCases.flatMap((other) => phrasesIn(`${other.taskIntent} ${other.approach}`)));
  return [skill.id, skill.description, ...skill.body.split("\n")]
    .filter((line) => phrasesIn(line).every((phrase) => !said.has(phrase) || known.has(phrase)))
    .map((line) => digest(line));
}

/** The skill with no lines but these, or null if that takes its name or all of its body. */
export function withOnlyLines(skill: Skill, hashes: ReadonlySet<string>): Skill | null {
  const stays = (line: string): boolean => hashes.has(digest(line));
  const body = skill.body.split("\n").filter(stays).join("\n").trim();
  if (!stays(skill.id) || body === "") return null;
  return { ...skill, body, description: stays(skill.description) ? skill.description : "" };
}

export function wordsIn(texts: readonly string[]): Set<string> {
  return new Set(texts.flatMap((text) => [...subjectWordsOf(text)]));
}

function phrasesIn(text: string): string[] {
  const words = wordsOf(text);
  return Array.from({ length: QUOTED_WORDS }, (_, at) => runsOf(words, at + 1)).flat();
}

function runsOf(words: string[], length: number): string[] {
  return words.slice(length - 1).map((_, at) => words.slice(at, at + length).join(" "));
}
