import { z } from "zod";
import type { Input } from "../../client/mod.ts";
import { digest } from "../../support/hash.ts";

export const OTHER_BRANCH = "edited or regenerated, and replaced by a later version";
export const NO_TEXT = "no text";
/** The id of a session that its file does not name. */
export const MADE_UP_SESSION = /^import-[\da-f]+-[\da-f]{6}$/;

/** What `add` takes, with the time in milliseconds. Without a sender, it is the importing user's or their assistant's. */
export type Message = Input<"add">["messages"][number] & { message_id: string; timestamp: number };

/** Some of a session's messages, in order. */
export interface Stretch {
  sessionId: string;
  /** The project of the working directory, where the format has one. */
  projectId?: string;
  messages: Message[];
  /** The file names none of these, so their ids are made up. */
  hasNoIds?: boolean;
}

export interface ImportContext {
  userId: string;
  /** When the file was last changed, which dates what has no date. */
  modifiedAt: number;
  tally: Tally;
  /** The session in which this import first met each line of a transcript. */
  firstSessions: Map<string, string>;
}

export interface Format {
  recognises(record: object): boolean;
  /** Makes the reader of one file. It throws a `ZodError` for a record of the wrong shape. */
  reader(context: ImportContext): (record: object) => Stretch;
}

/** Content in parts. */
export const blocks = z.array(
  z.union([z.string(), z.looseObject({ type: z.string().nullish(), text: z.string().nullish() })]),
);

/** The words alone, without reasoning, tools or files. */
export function textOf(content: z.output<typeof blocks>): string {
  return content.flatMap((block) =>
    typeof block === "string"
      ? block
      : /^(?:(?:input_|output_)?text|voice_note)$/.test(block.type ?? "text")
      ? block.text ?? []
      : []
  ).join("\n").trim();
}

/** Sessions belong to a scope, so the user is part of the id: two users can import one file. */
export function sessionIdOf(source: string, conversation: string, userId: string): string {
  return `${source}-${conversation.slice(0, 100)}-${digest(userId + conversation, 6)}`;
}

/** The path from the root of a tree to `leaf`. It ends at a missing parent, and at a loop. */
export function branchTo<Node>(leaf: Node | undefined, parentOf: (node: Node) => Node | undefined): Node[] {
  const branch = new Set<Node>();
  for (let node = leaf; node && !branch.has(node); node = parentOf(node)) branch.add(node);
  return [...branch].reverse();
}

export interface Skipped {
  reason: string;
  count: number;
  /** Where the first one is. */
  first: string;
}

/** Counts what an import leaves out, by reason. */
export class Tally {
  /** The place being read, such as `chat.jsonl, line 12`. */
  place = "";
  readonly #skipped = new Map<string, Skipped>();
  /** A file could not be read to its end. */
  incomplete = false;

  skip(reason: string, { count = 1, place = this.place }: { count?: number; place?: string } = {}): void {
    if (count > 0) this.#skipped.getOrInsert(reason, { reason, count: 0, first: place }).count += count;
  }

  get skipped(): Skipped[] {
    return [...this.#skipped.values()];
  }
}
