// Reads Claude Code's transcripts, for the hooks and for `everkeep import`. Both name a message alike,
// so importing a session that the hooks have stored adds nothing. This chooses, shortens and names Anthropic's blocks;
// the server converts them.

import { hashOf } from "./hash.mjs";

/**
 * @typedef {{ message_id: string, role: "user" | "assistant" | "tool", content: string | { type: string }[],
 *   timestamp: number }} Message
 * @typedef {{ type?: string, text?: unknown, id?: unknown, name?: unknown, input?: unknown, tool_use_id?: unknown,
 *   content?: unknown }} Block
 * @typedef {{ kind?: string } | null} Origin
 * @typedef {{ type?: string, prompt?: unknown, commandMode?: string, origin?: Origin, isMeta?: unknown,
 *   source_uuid?: unknown }} Attachment
 * @typedef {{ type?: unknown, uuid?: unknown, timestamp?: unknown, isMeta?: unknown, isSidechain?: unknown,
 *   isCompactSummary?: unknown, isApiErrorMessage?: unknown, origin?: Origin, attachment?: Attachment | null,
 *   message?: { content?: unknown } }} Line
 */

/** Whole files and build logs would drown what was said. */
const MAX_TOOL_CHARACTERS = 4000;
/** What was recalled, and what Claude Code adds by itself: nobody said it. */
const INJECTED_TAGS = [
  "recalled_memory",
  "system-reminder",
  "local-command-stdout",
  "local-command-caveat",
  "command-message",
];
/** How a user's turn starts when Claude Code, or another agent, wrote all of it. */
const NOTICE =
  /^(<(task-notification|teammate-message|local-command-stderr|bash-stdout|bash-stderr)[ >]|\[Request interrupted by user.*\]$)/;
/** What an editor puts before a prompt. */
const EDITOR_STATE = /^(<(ide_\w+)>[^]*?<\/\2>\s*)+/;

/** Turns lines into messages. It remembers the prompt that they answer. */
export class TranscriptReader {
  /** @param {string} promptId The id of the last prompt before the first line that will be read. */
  constructor(promptId = "") {
    this.promptId = promptId;
  }

  /**
   * @param {Line} line
   * @param {number} undatedTime
   * @returns {Message[]}
   */
  read(line, undatedTime) {
    if (line.isMeta || line.isSidechain || line.isCompactSummary || line.isApiErrorMessage) return [];
    const timestamp = Date.parse(String(line.timestamp)) || undatedTime;
    const blocks = blocksOf(line.message?.content);
    if (line.type === "assistant") return [...this.answer(textOf(blocks), timestamp), ...toolCalls(blocks, timestamp)];
    if (line.type === "attachment") return queuedPrompt(line, timestamp);
    if (line.type !== "user") return [];
    const text = textOf(blocks);
    if (text === "") return toolResults(blocks, timestamp);
    this.promptId = hashOf(line.uuid ?? [this.promptId, text]);
    return [...toolResults(blocks, timestamp), ...prompt(this.promptId, typedIn(text, line.origin), timestamp)];
  }

  /**
   * An answer is named by its prompt and its text, since the Stop hook gets it before the transcript does.
   * @param {string} text
   * @param {number} timestamp
   * @returns {Message[]}
   */
  answer(text, timestamp) {
    const content = withoutInjected(text);
    return content ? [{ message_id: hashOf([this.promptId, content]), role: "assistant", content, timestamp }] : [];
  }
}

/**
 * What the person typed of a user's turn, as they typed it. Only newer releases of Claude Code give its origin.
 * @param {string} turn
 * @param {Origin} [origin]
 */
export function typedIn(turn, origin) {
  const text = withoutInjected(turn).replace(EDITOR_STATE, "");
  if (origin?.kind ? origin.kind !== "human" : NOTICE.test(text)) return "";
  return text.replace(/^<bash-input>([^]*)<\/bash-input>$/, "!$1")
    .replace(/^<command-name>(.*)<\/command-name>\s*(?:<command-args>([^]*)<\/command-args>)?$/, "$1 $2")
    // These only work the program, and would open or close every session's memory.
    .replace(/^\/(clear|compact|exit|quit|resume) $/, "").trim();
}

/** @type {(id: string, content: string, timestamp: number) => Message[]} */
function prompt(message_id, content, timestamp) {
  return content ? [{ message_id, role: "user", content, timestamp }] : [];
}

/** A prompt that was typed while the agent worked. @type {(line: Line, timestamp: number) => Message[]} */
function queuedPrompt({ attachment, uuid }, timestamp) {
  const { type, commandMode = "prompt", isMeta, origin, source_uuid } = attachment ?? {};
  if (type !== "queued_command" || commandMode !== "prompt" || isMeta) return [];
  const text = typedIn(textOf(blocksOf(attachment?.prompt)), origin);
  return prompt(hashOf(source_uuid ?? uuid ?? text), text, timestamp);
}

/** @type {(content: unknown) => Block[]} */
function blocksOf(content) {
  return Array.isArray(content) ? content.filter(Boolean) : [{ type: "text", text: content }];
}

/** @param {Block[]} blocks */
function textOf(blocks) {
  return withoutInjected(
    blocks.flatMap(({ type, text }) => type === "text" && typeof text === "string" ? text : []).join("\n"),
  );
}

/** @type {(blocks: Block[], timestamp: number) => Message[]} */
function toolCalls(blocks, timestamp) {
  const content = blocks.filter(({ type, id }) => type === "tool_use" && id).map(({ id, name, input = {} }) => ({
    type: "tool_use",
    id: String(id),
    name: String(name),
    input: JSON.stringify(input, (_key, value) => typeof value === "string" ? shortened(value) : value),
  }));
  // Stored sessions name a call by this form of it.
  const named = content.map(({ id, name, input }) => ({ id, type: "function", function: { name, arguments: input } }));
  return content.length > 0 ? [{ message_id: hashOf(named), role: "assistant", content, timestamp }] : [];
}

/** @type {(blocks: Block[], timestamp: number) => Message[]} */
function toolResults(blocks, timestamp) {
  return blocks.filter(({ type, tool_use_id }) => type === "tool_result" && tool_use_id).map((block) => {
    const [tool_use_id, content] = [String(block.tool_use_id), shortened(textOf(blocksOf(block.content)))];
    const result = { type: "tool_result", tool_use_id, content };
    return { message_id: hashOf([tool_use_id, content]), role: "tool", content: [result], timestamp };
  });
}

/** @param {string} text */
function shortened(text) {
  if (text.length <= MAX_TOOL_CHARACTERS) return text;
  // The end of a log is where it says how things went.
  return `${text.slice(0, MAX_TOOL_CHARACTERS / 2)}\n[…]\n${text.slice(-MAX_TOOL_CHARACTERS / 2)}`.toWellFormed();
}

/** @param {string} text */
function withoutInjected(text) {
  return INJECTED_TAGS.reduce(withoutElements, text).trim();
}

/** @type {(text: string, tag: string) => string} */
function withoutElements(text, tag) {
  return text.split(`</${tag}>`).map((piece, at, pieces) => {
    if (at === pieces.length - 1) return piece;
    const start = piece.indexOf(`<${tag}>`);
    return start < 0 ? `${piece}</${tag}>` : piece.slice(0, start);
  }).join("");
}
