// What rests on the erased without saying so, and can be told only by its words.

import {
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  isCorrected,
  type Profile,
  type ProfileItem,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import type { Walk } from "../../memory/lineage.ts";
import { fullTextOf } from "../../memory/message.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { isUsersOwn, itemsOf, withoutItems } from "../../memory/profile_items.ts";
import { wordsIn } from "../../memory/redaction.ts";
import { subjectWordsOf } from "../../memory/sentences.ts";
import { foldedText, withoutRecalledContext } from "../../memory/text.ts";
import { episodeOfFact, sourcesOf } from "../../memory/visibility.ts";

/**
 * A model reads a conversation beside what is known already, so "I moved to Lisbon" can become "Ann left Berlin for
 * Lisbon". And EverOS's profile items name no conversation at all.
 */
export class Echoes {
  readonly #erasedWords: Set<string>;
  #textLeft: string | undefined;

  /** `messages` has the text that is left of each that loses any. */
  constructor(
    private readonly memory: OwnerMemory,
    private readonly walk: Walk,
    private readonly messages: ReadonlyMap<Source, string | null>,
  ) {
    const isOnlyAccount = (episode: Episode): boolean =>
      walk.goneIds.has(episode.id) && (isCorrected(episode) || sourcesOf(memory, episode.parentId).length === 0);
    const accounts = memory.all(episodeKind).filter(isOnlyAccount).map(({ content }) => content);
    this.#erasedWords = wordsIn([...messages.keys().map(fullTextOf), ...accounts]);
  }

  /** Those of conversations that stay whole. */
  facts(): Fact[] {
    const { memory, walk } = this;
    return (this.#erasedWords.size > 0 ? memory.all(factKind) : []).filter((fact) => {
      const episode = episodeOfFact(memory, fact);
      return episode && !walk.voids(episode.id) && this.#isEcho(fact.text, [episode]);
    });
  }

  /** The same object if nothing goes. An item's own episodes are to be read again. */
  profileWithout(profile: Profile): Profile {
    const episodesOf = ({ item_id }: ProfileItem): Episode[] =>
      profile.origins[item_id].episodes.flatMap((id) => this.memory.get(episodeKind, id) ?? []);
    const { sourced = [], unsourced = [] } = Object.groupBy(
      itemsOf(profile).filter((item) => !isUsersOwn(profile, item)),
      ({ item_id }) => profile.origins[item_id].episodes.length > 0 ? "sourced" : "unsourced",
    );
    const echoes = sourced.filter((item) => this.#isEcho(textOf(item), episodesOf(item)));
    const hasOwnSummary = profile.summary !== "" && profile.summary !== itemsOf(profile)[0]?.description;
    const restsOnErased = unsourced.length > 0 || hasOwnSummary ? this.#judge() : (): boolean => false;
    const going = [...echoes, ...unsourced.filter((item) => restsOnErased(textOf(item)))];
    if (going.length === 0 && !(hasOwnSummary && restsOnErased(profile.summary))) return profile;
    const reread = [...new Set([...profile.reread, ...echoes.flatMap(episodesOf).map(({ id }) => id)])];
    return { ...withoutItems(profile, new Set(going.map(({ item_id }) => item_id))), reread };
  }

  /** Whether it has a word of the erased that nothing left has. Its own episodes nearly always settle that. */
  #isEcho(text: string, episodes: readonly Episode[]): boolean {
    const suspects = [...subjectWordsOf(text).intersection(this.#erasedWords)];
    if (suspects.length === 0) return false;
    const own = foldedText(episodes.flatMap((episode) => this.#textsLeftOf(episode)).join("\n"));
    return suspects.some((word) => !own.includes(word) && !this.#allLeft().includes(word));
  }

  #allLeft(): string {
    return this.#textLeft ??= foldedText(
      this.memory.all(episodeKind).flatMap((episode) => this.#textsLeftOf(episode)).join("\n"),
    );
  }

  #textsLeftOf({ id, parentId, content }: Episode): string[] {
    const said = this.memory.childrenOf(sourceKind, parentId)
      .map((source) => this.messages.has(source) ? this.messages.get(source) ?? "" : fullTextOf(source))
      .map(withoutRecalledContext);
    return this.walk.voids(id) ? said : [...said, content];
  }

  /** For a text from any of the episodes: whether the erased account for it at least as well as one that is left. */
  #judge(): (text: string) => boolean {
    const { memory, walk } = this;
    const episodes = memory.all(episodeKind);
    const lost = episodes.filter(({ id }) => walk.voids(id));
    if (lost.length === 0) return () => false;
    const isFromEveros = ({ writtenHash }: Episode): boolean => writtenHash === null;
    if (lost.some(isFromEveros) && episodes.filter(isFromEveros).every(({ id }) => walk.goneIds.has(id))) {
      return () => true;
    }
    const factsOf = ({ id }: Episode): Fact[] => memory.childrenOf(factKind, id);
    const erased = lost.map((episode) =>
      wordsIn([
        episode.content,
        ...[...sourcesOf(memory, episode.parentId), ...factsOf(episode)].map(({ text }) => text),
      ])
    );
    const left = episodes.map((episode) =>
      wordsIn([
        ...this.#textsLeftOf(episode),
        ...factsOf(episode).filter(({ id }) => !walk.goneIds.has(id)).map(({ text }) => text),
      ])
    );
    return (text) => {
      const words = subjectWordsOf(text);
      const [inErased, inLeft] = [erased, left].map((texts) => texts.map((other) => words.intersection(other)));
      const most = (shares: Set<string>[]): number => shares.reduce((best, { size }) => Math.max(best, size), 0);
      const isWithdrawn = (word: string): boolean => !inLeft.some((shared) => shared.has(word));
      return inErased.some((shared) => [...shared].some(isWithdrawn)) || most(inErased) > most(inLeft);
    };
  }
}

function textOf({ description, evidence, basis }: ProfileItem): string {
  return [description, evidence, basis].join("\n");
}
