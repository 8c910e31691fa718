import { clip, isChat, type Message, withoutRecalledContext } from "../../src/sdk/strategy.ts";

const MIN_TOOL_ROUNDS = 3;
/** The start and the end of a long tool result say what came of the call. */
const RESULT_END_LENGTH = 1000;

export interface Trajectory {
  messages: Message[];
  toolRounds: number;
}

/** The task in a cell, if it has one: a request, several rounds of tool calls, and an answer. */
export function trajectoryIn(cell: readonly Message[]): Trajectory | null {
  const messages = cell.slice(cell.findIndex(({ role }) => role === "user"));
  const toolRounds = messages.filter(({ toolCalls }) => toolCalls?.length).length;
  // The user's closing words, such as thanks, do not undo an answer.
  const last = messages.findLast(({ role }) => role !== "user");
  const isAnswered = last !== undefined && isChat(last) && !last.toolCalls?.length;
  return messages[0]?.role === "user" && toolRounds >= MIN_TOOL_ROUNDS && isAnswered ? { messages, toolRounds } : null;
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
