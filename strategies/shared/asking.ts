import { z } from "zod";
import {
  ChatError,
  type Conditions,
  type Context,
  digest,
  estimateTokens,
  type PromptOverrides,
  type Run,
  turnsOf,
} from "../../src/sdk/strategy.ts";

/** A text this short that still does not fit has some other trouble. */
const MIN_PART_LENGTH = 400;

/** A question whose instructions are in a prompt slot. */
export interface Inquiry<Answer> {
  name: string;
  schema: z.ZodType<Answer>;
  slot: string;
  /** The placeholder by which a template can place the data itself. */
  placeholder: string;
  values?: Record<string, string>;
  context?: string;
  data: string;
  urgent?: boolean;
}

export type AskingRun = Pick<
  Run<object & { prompts?: PromptOverrides }>,
  "payload" | "signal" | "step"
>;

export function hasModel(_payload: unknown, { chat }: Conditions): boolean {
  return chat !== null;
}

/** Whether the model is working, but has no usable answer to this question. */
export function isUnanswerable(error: unknown): error is ChatError {
  return error instanceof ChatError && error.fault !== "outage";
}

/** Asks as a step named after its data, so that a later attempt reuses the answer only while that is the same. */
export async function ask<Answer>(
  run: AskingRun,
  { chat, prompts }: Context,
  inquiry: Inquiry<Answer>,
): Promise<Answer> {
  const { name, schema, slot, placeholder, values, context, data, urgent } = inquiry;
  const turns = turnsOf(await prompts.get(slot, run.payload.prompts), placeholder, { ...values, [placeholder]: data });
  return await run.step(
    `ask for ${name} ${digest(`${context}\n${data}`)}`,
    () => chat!.ask({ name, schema, context, ...turns, urgent, signal: run.signal }),
  );
}

/** Halves data that is over the budget, or that the provider finds too long, and returns each part's answer. */
export async function askInParts<Answer>(
  run: AskingRun,
  context: Context,
  inquiry: Inquiry<Answer>,
): Promise<Answer[]> {
  const answers = new Map<string, Answer>();
  const askAbout = async (data: string): Promise<void> => {
    const canSplit = data.length >= MIN_PART_LENGTH;
    try {
      if (!canSplit || estimateTokens(data) <= context.settings.llm.max_input_tokens) {
        if (!answers.has(data)) answers.set(data, await ask(run, context, { ...inquiry, data }));
        return;
      }
    } catch (error) {
      if (!(canSplit && error instanceof ChatError && error.fault === "oversized")) throw error;
    }
    for (const half of halvesOf(data)) await askAbout(half);
  };
  await askAbout(inquiry.data);
  return [...answers.values()];
}

/** Cuts near the middle: between entries if it can, else at a line, a sentence or a word. */
function halvesOf(text: string): [string, string] {
  const from = Math.floor(text.length * 0.4);
  const middle = text.slice(from, Math.floor(text.length * 0.7));
  const found = [/\n(?=[[\d])/, /\n/, /[.。]/, / /, /[^\ud800-\udbff]/].map((mark) => middle.search(mark));
  const at = from + found.find((position) => position >= 0)! + 1;
  return [text.slice(0, at), text.slice(at)];
}

/** `1. first`, with further lines indented so that no text can pass for another entry. */
export function numbered(entries: readonly string[]): string {
  return entries.map((entry, index) => `${index + 1}. ${entry.replaceAll("\n", "\n  ")}`).join("\n");
}

/** How an answer names entries of a `numbered` list. */
export const numbers = z.array(z.int()).default([]);

/** The entries that a model named by number. Numbers that name none are passed over. */
export function picked<T>(entries: readonly T[], named: readonly (number | null)[]): T[] {
  return entries.filter((_, index) => named.includes(index + 1));
}

/** A model's score, kept within 0 to 1. */
export function share(score: number): number {
  return Math.min(Math.max(score, 0), 1);
}
