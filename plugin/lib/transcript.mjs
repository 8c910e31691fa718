// Reads Claude Code's transcripts, for the hooks and for `everkeep import`. Both name a message alike,
// so importing a session that the hooks have stored adds nothing.

import { createHash } from "node:crypto";

/**
 * @typedef {{ id: string, type: "function", function: { name: string, arguments: string } }} ToolCall
 * @typedef {{ message_id: string, role: "user" | "assistant" | "tool", content: string, timestamp: number,
 *   tool_calls?: ToolCall[], tool_call_id?: string }} Message
 * @typedef {{ type?: string, text?: unknown, id?: unknown, name?: unknown, input?: unknown, tool_use_id?: unknown,
 *   content?: unknown }} Block
 * @typedef {{ type?: unknown, uuid?: unknown, timestamp?: unknown, isMeta?: unknown, isSidechain?: unknown,
 *   isCompactSummary?: unknown, isApiErrorMessage?: unknown, message?: { content?: unknown } }} Line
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
    if (line.type !== "user") return [];
    const content = textOf(blocks);
    if (content === "") return toolResults(blocks, timestamp);
    this.promptId = hashOf(line.uuid ?? [this.promptId, content]);
    return [...toolResults(blocks, timestamp), { message_id: this.promptId, role: "user", content, timestamp }];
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
 * The `project_id` of a working directory: its name, and a hash that tells it from its namesakes.
 * @param {string} directory
 */
export function projectOf(directory) {
  const parts = directory.split(/[/\\]/).filter(Boolean);
  return `${(parts.at(-1) ?? "root").replace(/[^\w.-]+/g, "_").replace(/^\.+/, "").slice(0, 60)}-${
    hashOf(parts).slice(0, 8)
  }`;
}

/** @param {unknown} value */
export function hashOf(value) {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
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
  const tool_calls = blocks.filter(({ type, id }) => type === "tool_use" && id).map(({ id, name, input = {} }) => ({
    id: String(id),
    type: /** @type {const} */ ("function"),
    function: {
      name: String(name),
      arguments: JSON.stringify(input, (_key, value) => typeof value === "string" ? shortened(value) : value),
    },
  }));
  if (tool_calls.length === 0) return [];
  return [{ message_id: hashOf(tool_calls), role: "assistant", content: "", timestamp, tool_calls }];
}

/** @type {(blocks: Block[], timestamp: number) => Message[]} */
function toolResults(blocks, timestamp) {
  return blocks.filter(({ type, tool_use_id }) => type === "tool_result" && tool_use_id).map((block) => {
    const content = shortened(textOf(blocksOf(block.content)));
    const tool_call_id = String(block.tool_use_id);
    return { message_id: hashOf([tool_call_id, content]), role: "tool", content, timestamp, tool_call_id };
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
