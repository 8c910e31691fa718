import {
  clip,
  type Episode,
  episodeKind,
  episodeOverSources,
  isChat,
  type Message,
  type OwnerMemory,
  servedSources,
  type Source,
  withoutRecalledContext,
} from "../../src/sdk/strategy.ts";

/** The start and the end of a long tool result say what came of the call. */
const RESULT_END_LENGTH = 1000;

export interface Trajectory {
  messages: Source[];
  toolRounds: number;
}

export type Shortfall = "no_request" | "too_few_tool_rounds" | "no_answer";

/** The task that ends in an episode's cell: a request, rounds of tool calls, and an answer. Else what it lacks. */
export function trajectoryOf(memory: OwnerMemory, episode: Episode, minRounds: number): Trajectory | Shortfall {
  let messages: Source[] = [];
  for (const cell of cellsUpTo(memory, episode)) {
    // A task that has had its case leaves only a request that came after its answer.
    const isClosed = typeof trajectoryIn(messages, minRounds) !== "string";
    messages = [...messages.slice(isClosed ? messages.findLastIndex(({ role }) => role !== "user") + 1 : 0), ...cell];
  }
  return trajectoryIn(messages, minRounds);
}

/** An episode's messages, cell by cell, after those of its session's earlier cells back to one that a user opened. */
function cellsUpTo(memory: OwnerMemory, episode: Episode): Source[][] {
  const cells = [servedSources(memory, episode.parentId)];
  const isContinuation = (): boolean => cells[0].length > 0 && cells[0][0].role !== "user";
  if (!isContinuation()) return cells;
  // Ids rise with the day and then with the order of writing, which in a session is that of its cells.
  const earlier = memory.all(episodeKind)
    .filter(({ id, sessionId }) => sessionId === episode.sessionId && id < episode.id)
    .sort((a, b) => a.id < b.id ? 1 : -1);
  for (const { parentId } of earlier) {
    if (!isContinuation() || !episodeOverSources(memory, parentId!)) break;
    cells.unshift(servedSources(memory, parentId));
  }
  return cells;
}

function trajectoryIn(said: Source[], minRounds: number): Trajectory | Shortfall {
  const start = said.findIndex(({ role }) => role === "user");
  if (start < 0) return "no_request";
  const messages = said.slice(start);
  const toolRounds = messages.filter(({ toolCalls }) => toolCalls?.length).length;
  if (toolRounds < minRounds) return "too_few_tool_rounds";
  // The user's closing words, such as thanks, do not undo an answer.
  return isAnswer(messages.findLast(({ role }) => role !== "user")!) ? { messages, toolRounds } : "no_answer";
}

function isAnswer(message: Message): boolean {
  return isChat(message) && !message.toolCalls?.length;
}

/** Speakers go by their roles, since a case serves other users. */
export function stepsOf({ messages }: Trajectory): string[] {
  return messages.map(({ role, text, toolCalls }) => {
    const calls = toolCalls?.map((call) => `calls ${call.function.name}(${abridged(call.function.arguments)})`) ?? [];
    const said = role === "tool" ? abridged(text) : withoutRecalledContext(text);
    return `${role}: ${[said, ...calls].filter(Boolean).join("\n")}`;
  });
}

function abridged(text: string): string {
  if (text.length <= 3 * RESULT_END_LENGTH) return text;
  return `${clip(text, RESULT_END_LENGTH)}\n[…]\n${text.slice(-RESULT_END_LENGTH).toWellFormed()}`;
}
