// The parts of a message, as EverOS, OpenAI's two APIs, Anthropic and the Vercel AI SDK write them.

import { z } from "zod";
import type { ToolCall } from "../../memory/message.ts";
import {
  attachedFile,
  type ContentItem,
  contentItemSchema,
  ITEM_TYPES,
  MAX_MESSAGE_CHARACTERS,
} from "../../operations/adding/content.ts";
import { validate } from "../../support/validation.ts";
import { isMap } from "../../support/json.ts";

export interface ToolResult {
  id: string;
  name?: string | null;
  text: string;
}

/** What a part adds to a conversation. */
export type Piece = { item: ContentItem } | { call: ToolCall } | { result: ToolResult };

type Part = Record<string, unknown> & { type: string };
type Reader = (part: Part, path: string[]) => Piece[];

const id = z.string().max(256);
const text = z.string();
const maybe = z.string().nullish();
const anything = z.unknown().optional();

/** What SDKs hang on a text part. None of it was said. */
const DECORATIONS = [
  ...["annotations", "cache_control", "citations", "parsed_output", "prompt_cache_breakpoint", "state"],
  ...["experimental_providerMetadata", "providerMetadata", "providerOptions"],
];

/** Reasoning, and what only steers a model or a user interface. */
const NOT_SAID =
  /^(thinking|redacted_thinking|reasoning.*|compaction.*|step-start|source.*|data-.+|custom|tool-approval-.+|.+_reminder)$/;

const textPart = reader(z.object({ text }), ({ text }) => [said(text)]);

const toolUse = reader(
  z.object({ id, name: id, input: anything }),
  ({ id, name, input }) => [toolCall(id, name, input)],
);

const toolUseResult = reader(
  z.object({ tool_use_id: id.min(1), content: anything }),
  ({ tool_use_id, content }) => [toolResult(tool_use_id, content)],
);

/** Anthropic's pictures and documents. */
const sourcedFile = reader(
  z.object({
    type: text,
    title: maybe,
    source: z.object({ type: text, data: maybe, url: maybe, media_type: maybe, content: anything }),
  }),
  ({ type, title, source }) =>
    source.type === "text" || source.type === "content"
      ? [said(`[DOC${title ? `: ${title}` : ""}]\n${outputText(source.data ?? source.content)}`)]
      : [file(type === "image" ? "image" : "pdf", source.url ?? source.data, source.media_type, title)],
);

/** The Vercel AI SDK's pictures and files, whose bytes may be tagged with their kind. */
const mediaFile = reader(
  z.object({
    type: text,
    image: anything,
    data: anything,
    url: maybe,
    mediaType: maybe,
    mimeType: maybe,
    filename: maybe,
  }),
  ({ type, image, data, url, mediaType, mimeType, filename }) => {
    const given = image ?? data ?? url;
    const location = isMap(given) ? given.url ?? given.data : given;
    return [file(type === "image" ? "image" : "doc", location, mediaType ?? mimeType, filename)];
  },
);

const openAiFile = z.object({ file_data: maybe, file_url: maybe, filename: maybe });

/** A call in a UI message, which also holds its result once there is one. */
const uiToolCall = reader(
  z.object({
    type: text,
    toolCallId: id.min(1),
    toolName: id.nullish(),
    state: text,
    input: anything,
    output: anything,
    errorText: maybe,
  }),
  ({ type, toolCallId, toolName, state, input, output, errorText }) => {
    const name = toolName ?? type.slice("tool-".length);
    const results = state.startsWith("output-") ? [toolResult(toolCallId, output ?? errorText, name)] : [];
    return state === "input-streaming" ? [] : [toolCall(toolCallId, name, input), ...results];
  },
);

/** A call among the Responses API's items. One that OpenAI runs itself has no `call_id`, and holds its own result. */
const callItem = reader(
  z.looseObject({ type: text, call_id: id.nullish(), id: id.nullish(), name: id.nullish() }),
  ({ type, call_id, id, name, ...rest }) => {
    const callId = call_id ?? id ?? type;
    const input = rest.arguments ?? rest.input ?? rest.action ?? rest.operation ?? rest.queries ?? rest.code;
    const call = toolCall(callId, name ?? type.replace(/_call$/, ""), input);
    return call_id ? [call] : [call, toolResult(callId, rest.output ?? rest.outputs ?? rest.results ?? rest.status)];
  },
);

const outputItem = reader(
  z.object({ type: text, call_id: id.nullish(), id: id.nullish(), output: anything }),
  ({ type, call_id, id, output }) => [toolResult(call_id || id || type, output)],
);

/** The first whose pattern matches a part's type reads it. */
const READERS: [RegExp, Reader][] = [
  [NOT_SAID, () => []],
  [/^(input|output)_text$/, textPart],
  [/^refusal$/, reader(z.object({ refusal: text }), ({ refusal }) => [said(refusal)])],

  // OpenAI
  [
    /^(image_url|input_image)$/,
    reader(
      z.object({ image_url: z.union([z.object({ url: text }), text]).nullish() }),
      ({ image_url }) => [file("image", typeof image_url === "string" ? image_url : image_url?.url)],
    ),
  ],
  [
    /^input_audio$/,
    reader(
      z.object({ input_audio: z.object({ data: text, format: text }) }),
      ({ input_audio: { data, format } }) => [file("audio", data, `audio/${format}`)],
    ),
  ],
  [
    /^input_file$/,
    reader(openAiFile, ({ file_data, file_url, filename }) => [file("doc", file_data ?? file_url, null, filename)]),
  ],
  [
    /^file$/,
    (part, path) =>
      isMap(part.file) ? readPart({ ...part.file, type: "input_file" }, [...path, "file"])! : mediaFile(part, path),
  ],
  [/_call$/, callItem],
  [/_call_output$/, outputItem],

  // Anthropic
  [/^(\w+_)?tool_use$/, toolUse],
  [/^(\w+_)?tool_result$/, toolUseResult],
  [/^document$/, sourcedFile],
  [/^search_result$/, (part) => [said(outputText([part]))]],

  // The Vercel AI SDK
  [/^tool-(call|result)$/, (part, path) => "state" in part ? uiToolCall(part, path) : modelToolPart(part, path)],
  [/^tool-invocation$/, (part, path) => toolInvocation(part, path)],
  [/^(tool-.+|dynamic-tool)$/, uiToolCall],
];

/** `args` and `result` are the names of the SDK's fourth release, and of what a model returns. */
const modelToolPart = reader(
  z.object({
    type: text,
    toolCallId: id.min(1),
    toolName: id,
    input: anything,
    args: anything,
    output: anything,
    result: anything,
  }),
  ({ type, toolCallId, toolName, input, args, output, result }) => [
    type === "tool-call" ? toolCall(toolCallId, toolName, input ?? args) : toolResult(
      toolCallId,
      isMap(output) && "type" in output ? output.value ?? output.reason : output ?? result,
      toolName,
    ),
  ],
);

const toolInvocation = reader(
  z.object({ toolInvocation: z.object({ toolCallId: id.min(1), toolName: id, args: anything, result: anything }) }),
  ({ toolInvocation: { toolCallId, toolName, args, result } }) => [
    toolCall(toolCallId, toolName, args),
    ...result === undefined ? [] : [toolResult(toolCallId, result, toolName)],
  ],
);

/** Null if its type is unknown. An EverOS item may have unknown keys only if we are `tolerant`. */
export function readPart(part: Part, path: string[], tolerant = false): Piece[] | null {
  if (part.type === "image" && isMap(part.source)) return sourcedFile(part, path);
  if (part.type === "image" && "image" in part) return mediaFile(part, path);
  if (!ITEM_TYPES.includes(part.type)) return READERS.find(([types]) => types.test(part.type))?.[1](part, path) ?? null;
  const isKept = (key: string): boolean => tolerant ? key in contentItemSchema.shape : !DECORATIONS.includes(key);
  const item = Object.fromEntries(Object.entries(part).filter(([key]) => isKept(key)));
  return [{ item: validate(contentItemSchema, item, path) }];
}

export function said(text: string): Piece {
  return { item: { type: "text", text } };
}

export function toolCall(id: string, name: string, input: unknown, type = "function"): Piece {
  const written = typeof input === "string" ? input : JSON.stringify(input ?? {});
  return { call: { id, type, function: { name, arguments: written.slice(0, MAX_MESSAGE_CHARACTERS).toWellFormed() } } };
}

function toolResult(id: string, output: unknown, name?: string): Piece {
  return { result: { id, name, text: outputText(output) } };
}

/** What a tool gave back, as text. Its pictures are not read: an agent may take a screenshot at every step. */
function outputText(output: unknown): string {
  if (typeof output === "string" || output === undefined || output === null) return output ?? "";
  const isParts = Array.isArray(output) && output.length > 0 && output.every((part) => typeof part?.type === "string");
  if (isParts) return output.map((part) => /^(\w+_)?text$/.test(part.type) ? part.text : outputText(part)).join("\n");
  return JSON.stringify(output, (key, value) => key.startsWith("encrypted") || isEncoded(value) ? undefined : value);
}

function isEncoded(value: unknown): boolean {
  return typeof value === "string" && (/^data:[^,]*;base64,/.test(value) || /^[\w+/]{1000}/.test(value));
}

function file(...given: Parameters<typeof attachedFile>): Piece {
  return { item: attachedFile(...given) };
}

function reader<T>(schema: z.ZodType<T>, read: (part: T) => Piece[]): Reader {
  return (part, path) => read(validate(schema, part, path));
}
