// What the proxy must know of each chat API: where a request has its user and its messages, where context may go,
// and how to read an answer. Everything else passes through unread.

// deno-lint-ignore-file no-explicit-any -- Bodies are the provider's to check. We read them, and rely on nothing.
type Json = Record<string, any>;

export type Provider = "openai" | "anthropic";

export interface ChatApi {
  provider: Provider;
  /** Where a body names its user, for the error when it does not. */
  userField: string;
  userOf(body: Json): unknown;
  messagesOf(body: Json): unknown[];
  /**
   * The body with `context` at the very end of the user's turn at `position`. All before that is what the app sends
   * again next time, so the provider's prompt cache still holds it.
   */
  withContext(body: Json, position: number, context: string): Json;
  /** The messages in an answer that was not streamed. */
  answerIn(body: Json): unknown[];
  streamedAnswer(): StreamedAnswer;
}

/** Puts an answer together from the data of its events. */
export interface StreamedAnswer {
  /** Returns true at the event that completes it. */
  read(data: string): boolean;
  messages(): unknown[];
}

const MAX_CACHE_BREAKPOINTS = 4;

const chatCompletions: ChatApi = {
  provider: "openai",
  userField: "user",
  userOf: (body) => body.user ?? body.safety_identifier,
  messagesOf: (body) => listIn(body.messages),
  withContext: (body, position, context) => ({ ...body, messages: appended(body.messages, position, context, "text") }),
  answerIn: (body) => listIn(body.choices).slice(0, 1).map((choice) => choice.message),

  streamedAnswer() {
    const message: Json = { role: "assistant", content: "" };
    const calls = new Map<unknown, Json>();
    let hasFailed = false;
    return {
      read(data): boolean {
        if (data === "[DONE]") return !hasFailed;
        const { choices, error } = JSON.parse(data);
        const { delta, finish_reason } = listIn(choices).find(({ index }) => !index) ?? {};
        hasFailed ||= Boolean(error);
        message.content += textIn(delta?.content ?? delta?.refusal ?? delta?.audio?.transcript);
        for (const { index, id, function: called, custom } of listIn(delta?.tool_calls)) {
          const call = calls.getOrInsert(index ?? id, { id: "", function: { name: "", arguments: "" } });
          call.id ||= id ?? "";
          call.function.name ||= (called ?? custom)?.name ?? "";
          call.function.arguments += called?.arguments ?? custom?.input ?? "";
        }
        return Boolean(finish_reason) && !hasFailed;
      },
      messages: () => [{ ...message, tool_calls: [...calls.values()] }],
    };
  },
};

const responses: ChatApi = {
  provider: "openai",
  userField: "user",
  userOf: chatCompletions.userOf,
  messagesOf: ({ input }) => typeof input === "string" ? [{ role: "user", content: input }] : listIn(input),
  withContext: ({ input, ...rest }, position, context) => ({
    ...rest,
    input: typeof input === "string" ? `${input}\n\n${context}` : appended(input, position, context, "input_text"),
  }),
  answerIn: (body) => listIn(body.output),

  streamedAnswer() {
    const items: unknown[] = [];
    let output: unknown[] = [];
    return {
      read(data): boolean {
        const { type, item, response } = data === "[DONE]" ? {} as Json : JSON.parse(data);
        if (type === "response.output_item.done") items.push(item);
        output = listIn(response?.output);
        return type === "response.completed" || type === "response.incomplete";
      },
      messages: () => output.length > 0 ? output : items,
    };
  },
};

const messages: ChatApi = {
  provider: "anthropic",
  userField: "metadata.user_id",
  userOf: (body) => body.metadata?.user_id,
  messagesOf: (body) => listIn(body.messages),

  withContext(body, position, context) {
    const { content, ...turn } = body.messages[position];
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    // Automatic caching marks the last block, which is now ours and will not come again. So the app's own gets a mark.
    const isMarked = body.cache_control &&
      JSON.stringify(body).split('"cache_control":').length <= MAX_CACHE_BREAKPOINTS;
    const own = isMarked ? blocks.with(-1, { cache_control: body.cache_control, ...blocks.at(-1) }) : blocks;
    return {
      ...body,
      messages: body.messages.with(position, { ...turn, content: [...own, { type: "text", text: context }] }),
    };
  },

  answerIn: ({ content }) => Array.isArray(content) ? [{ role: "assistant", content }] : [],

  streamedAnswer() {
    const blocks = new Map<number, Json>();
    return {
      read(data): boolean {
        const { type, index, content_block, delta } = JSON.parse(data);
        if (type === "content_block_start") blocks.set(index, { ...content_block, json: "" });
        const block = type === "content_block_delta" ? blocks.get(index) : undefined;
        if (block && delta.type === "text_delta") block.text += delta.text;
        if (block && delta.type === "input_json_delta") block.json += delta.partial_json;
        return type === "message_stop";
      },
      messages: () => [{
        role: "assistant",
        content: [...blocks.values()].map(({ json, ...block }) => json ? { ...block, input: json } : block),
      }],
    };
  },
};

/** By their paths under `/v1`. */
export const CHAT_APIS: Record<string, ChatApi> = {
  "/chat/completions": chatCompletions,
  "/responses": responses,
  "/messages": messages,
};

function appended(messages: Json[], position: number, context: string, type: string): Json[] {
  const { content } = messages[position];
  const longer = typeof content === "string"
    ? `${content}\n\n${context}`
    : [...listIn(content), { type, text: context }];
  return messages.with(position, { ...messages[position], content: longer });
}

/** Some providers stream a list of parts, with their reasoning among them. */
function textIn(content: unknown): string {
  if (typeof content === "string") return content;
  return listIn(content).map(({ type, text }) => type === "text" ? text : "").join("");
}

function listIn(value: unknown): Json[] {
  return Array.isArray(value) ? value : [];
}
