import { z } from "zod";
import type { Input, Output } from "../../client/mod.ts";
import { tracesOf } from "../../memory/redaction.ts";
import {
  closestSentences,
  sentencesOf,
  sentencesSaying,
  withoutSentences,
  withQuoteReplaced,
} from "../../memory/sentences.ts";
import { opening } from "../../memory/text.ts";
import { EverkeepError } from "../../support/errors.ts";
import { asData } from "./listing.ts";
import { markOf, statementsOf, withStatementIds, withStatementReplaced } from "./statements.ts";
import { type Connection, defineTool, type Tool } from "./tool.ts";

const QUOTED_CHARACTERS = 1000;

const memory_id = z.string().describe(
  "An id from recall, search_memory or list_memories: a sentence's, a fact's or an episode's",
);
const quote = z.string().trim().min(1).optional()
  .describe("With an episode's id: the exact words that are meant, where they have no id of their own");

/** A fact or an episode as it reads now, and the words of it that are meant. Without any, all of it is. */
interface Target extends Pick<Output<"provenance">, "text" | "messages"> {
  address: { app_id: string; project_id: string; memory_type: "episode" | "atomic_fact"; memory_id: string };
  words: string | undefined;
  /** A quote is meant wherever it stands; a statement only where it is a whole sentence. */
  replaced: typeof withQuoteReplaced;
}

/** Without `content`, the quote is erased. */
interface Edit {
  message: Target["messages"][number];
  quote: string;
  content: string;
}

export const CORRECTING_TOOLS: Tool[] = [
  defineTool({
    name: "correct_memory",
    description:
      "Replace a statement that is wrong. The rest of its episode stays, and its facts and the profile follow.",
    effect: "destroys",
    input: {
      memory_id,
      text: z.string().trim().min(1).max(8000).describe("The statement as it should read"),
      quote,
      whole_episode: z.boolean().optional().describe("`text` replaces all of the episode"),
    },
    async run({ memory_id, text, quote, whole_episode }, connection): Promise<string> {
      const target = await find(memory_id, quote, connection);
      const { address } = target;
      const isWhole = whole_episode ?? isWrittenOut(target.text, text);
      if (address.memory_type === "atomic_fact") {
        await connection.client.update({ ...address, patch: { content: text } });
      } else if (target.words || !isWhole) {
        await replace(target, target.words ??= meantBy(text, target), text, connection);
      } else await rewrite(address, text, connection);
      return `Corrected. It read:\n${asData(opening(target.words ?? target.text, QUOTED_CHARACTERS))}`;
    },
  }),

  defineTool({
    name: "forget_memory",
    description:
      "Erase one statement for good, when the user asks for that. An episode's id erases all of the episode.",
    effect: "destroys",
    input: { memory_id, quote },
    async run({ memory_id, quote }, connection): Promise<string> {
      const target = await find(memory_id, quote, connection);
      const gone = target.words ? await eraseWords(target, target.words, connection) : await erase(target, connection);
      return `Forgotten:\n${asData(opening([...new Set(gone)].join(" "), QUOTED_CHARACTERS))}`;
    },
  }),
];

/** The key may reach other users, but a connection does not: an id is its owner's, then the kind, then a number. */
async function find(id: string, quote: string | undefined, { client, scope, userId }: Connection): Promise<Target> {
  const [, memory_id, owner, kind, mark] = /^((.+)_(ep|mc|af)_[\da-f_]+)(?::([\da-f]+))?$/s.exec(id) ?? [];
  const address = { ...scope, memory_type: kind === "af" ? "atomic_fact" as const : "episode" as const, memory_id };
  const found = owner === userId && await client.provenance(address).catch(unlessMissing);
  if (!found) throw new EverkeepError("NOT_FOUND", `This user has no memory '${id}'; search_memory gives ids`);
  const { text, messages } = found;
  const target = { address, text, messages, replaced: quote ? withQuoteReplaced : withStatementReplaced };
  if (kind === "af" || !(mark || quote)) return { ...target, words: undefined };

  const texts = [text, ...messages.map(textOf)];
  const words = quote ?? texts.flatMap(statementsOf).find((statement) => markOf(statement) === mark);
  if (words && texts.some((text) => says(text, words))) return { ...target, words };
  throw new EverkeepError("NOT_FOUND", `The episode has no such words now; give ${memory_id} and an exact quote`);
}

/** Whether a correction is the episode itself: it repeats some of its statements, and rewords each of the others. */
function isWrittenOut(episode: string, correction: string): boolean {
  const { repeated, reworded } = compare(episode, correction);
  return repeated.size > 0 && repeated.size + reworded.size === statementsOf(episode).length;
}

/** The episode's statements that a correction has as they are, and those of the rest that its sentences are closest to. */
function compare(episode: string, correction: string): { repeated: Set<string>; reworded: Set<string> } {
  const [old, given] = [episode, correction].map((text) => new Set(statementsOf(text)));
  const others = [...old.difference(given)];
  const reworded = new Set([...given.difference(old)].flatMap((sentence) => closestSentences(others, sentence)));
  return { repeated: old.intersection(given), reworded };
}

/** The one statement that a correction is of. */
function meantBy(correction: string, { address, text }: Target): string {
  const [all, { repeated, reworded }] = [statementsOf(text), compare(text, correction)];
  if (all.length === 1) return all[0];
  if (repeated.size === 0 && reworded.size === 1) return [...reworded][0];
  const choices = asData(withStatementIds(text, address.memory_id, correction));
  throw new EverkeepError("INVALID_INPUT", `Give the id of the wrong sentence, a quote, or whole_episode:\n${choices}`);
}

/** Replaces words where they were said or, if they are the episode's own, there. */
async function replace(target: Target, words: string, content: string, connection: Connection): Promise<void> {
  const edits = editsOf(target, words, content);
  for (const edit of edits) await apply(edit, connection);
  if (edits.length === 0) await rewrite(target.address, target.replaced(target.text, words, content)!, connection);
}

/** Returns the texts that went. A narrative's sentence takes with it those that it was told from. */
async function eraseWords(target: Target, words: string, connection: Connection): Promise<string[]> {
  const { address, messages } = target;
  const said = editsOf(target, words, "");
  const edits = said.length > 0
    ? said
    : messages.flatMap((message) =>
      sentencesSaying(statementsOf(textOf(message)), words).map((quote) => ({ message, quote, content: "" }))
    );
  const gone = [words];
  for (const edit of edits) {
    const { removed, corrections } = await apply(edit, connection);
    gone.push(...edit.content ? [] : removed, ...corrections.flatMap(({ lost }) => lost));
  }
  const saying = [...new Set(edits.map(({ message }) => message))];
  gone.push(...await eraseRepetitions(words, saying, messages, connection));
  const left = await connection.client.provenance(address).catch(unlessMissing);
  const text = left && target.replaced(left.text, words, "");
  if (text === null) return gone;
  if (text) await rewrite({ ...address, erase_earlier: true }, text, connection);
  else await erase(target, connection);
  return gone;
}

/** Erases the sentences of the direct replies that repeat a name or a number from what was said, and returns them. */
async function eraseRepetitions(
  words: string,
  saying: Target["messages"],
  messages: Target["messages"],
  connection: Connection,
): Promise<string[]> {
  const answersIt = (one: Target["messages"][number], at: number): boolean =>
    one.role === "assistant" && !saying.includes(one) &&
    saying.includes(messages.findLast(({ role }, earlier) => earlier < at && role === "user")!);
  const { isMeant, repeatsName } = tracesOf(words, saying.map(textOf));
  const repeats = (sentence: string): boolean => isMeant(sentence) || repeatsName(sentence);
  const gone: string[] = [];
  for (const message of messages.filter(answersIt)) {
    const quote = textOf(message);
    const sentences = sentencesOf(quote).filter(repeats);
    if (sentences.length > 0) await apply({ message, quote, content: withoutSentences(quote, repeats) }, connection);
    gone.push(...sentences.map((sentence) => sentence.trim()));
  }
  return gone;
}

/** The server replaces a quote everywhere in its message. Where that would be too much, all of the message is quoted. */
function editsOf({ messages, replaced }: Target, words: string, content: string): Edit[] {
  return messages.flatMap((message) => {
    const said = textOf(message);
    const wanted = replaced(said, words, content);
    if (wanted === null) return [];
    return wanted === withQuoteReplaced(said, words, content)
      ? { message, quote: words, content }
      : { message, quote: said, content: wanted };
  });
}

function apply(
  { message, quote, content }: Edit,
  { client, scope, userId }: Connection,
): Promise<Output<"deleteMessage">> {
  const place = { ...scope, user_id: userId, session_id: message.session_id, message_id: message.id, quote };
  return content ? client.updateMessage({ ...place, content }) : client.deleteMessage(place);
}

async function rewrite(
  address: Omit<Input<"update">, "patch">,
  episode: string,
  { client }: Connection,
): Promise<void> {
  // The old subject may repeat the mistake.
  await client.update({
    ...address,
    patch: { episode, subject: opening(statementsOf(episode).join(" "), 80) || null },
  });
}

async function erase({ address, text }: Target, { client }: Connection): Promise<string[]> {
  const { memory_id, ...rest } = address;
  const { removed } = await client.deleteByIds({ ...rest, memory_ids: [memory_id], with_sources: true });
  return [text, ...removed];
}

/** As whole words: "Ann" is not in "Annual". */
function says(text: string, words: string): boolean {
  return withQuoteReplaced(text, words, "") !== null;
}

function textOf({ content }: Target["messages"][number]): string {
  return typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("\n");
}

function unlessMissing(error: EverkeepError): null {
  if (error.code !== "NOT_FOUND") throw error;
  return null;
}
