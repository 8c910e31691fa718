import { type Message, speakerOf } from "../../memory/message.ts";
import { STOP_WORDS } from "../../memory/stop_words.ts";

/** In a query these are ordinary words, even when a sender goes by one. */
const ROLE_WORDS = new Set(["user", "assistant", "agent", "bot", "system", "tool", "human", "ai", "default"]);

/** A sender's name is often a handle, and a query uses the name that they gave. */
const INTRODUCTION = /\b[Mm]y name(?: is|['’]s) (\p{Lu}\p{L}+)/u;

/** Who speaks in an owner's messages, by each word of their name. */
export class Speakers {
  readonly #byWord = new Map<string, Set<string>>();
  readonly #people = new Set<string>();
  readonly #counts = new Map<string, number>();

  /** Notes that a message came (1) or went (-1). */
  count(message: Message | undefined, change: 1 | -1): void {
    if (!message || message.role === "tool") return;
    const speaker = speakerOf(message);
    const count = (this.#counts.get(speaker) ?? 0) + change;
    if (!this.#counts.has(speaker)) { for (const word of speaker.split(/\s+/)) this.#goesBy(speaker, word); }
    const given = change > 0 && message.role === "user" && INTRODUCTION.exec(message.text)?.[1];
    if (given) this.#goesBy(speaker, given);
    if (message.role === "user") this.#people.add(speaker);
    this.#counts.set(speaker, count);
  }

  /** The speakers whom a word of a query names. A person goes by any word of their name, "Python Tutor" only by both. */
  namedBy(word: string, query: string): string[] {
    const speakers = this.#byWord.get(word.toLowerCase());
    // "will" is no name, and "Will" may be.
    if (!speakers || STOP_WORDS.has(word)) return [];
    return [...speakers].filter((speaker) =>
      this.#counts.get(speaker)! > 0 &&
      (this.#people.has(speaker) || query.toLowerCase().includes(speaker.toLowerCase()))
    );
  }

  #goesBy(speaker: string, name: string): void {
    const word = name.toLowerCase();
    if (!ROLE_WORDS.has(word)) this.#byWord.set(word, (this.#byWord.get(word) ?? new Set()).add(speaker));
  }
}
