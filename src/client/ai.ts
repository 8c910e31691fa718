// Memory for the Vercel AI SDK: a middleware that recalls before each call of a model, and stores the exchange after it.

import { type Client, type ClientOptions, createClient, EverkeepError, type Input } from "./mod.ts";

/** Whose memory it is. A call can override any of these in `providerOptions.everkeep`. */
export interface Conversation {
  userId?: string;
  /** Default: the user's default session. */
  sessionId?: string;
  /** The sender of the model's messages. */
  agentId?: string;
  appId?: string;
  projectId?: string;
  metadata?: Input<"add">["metadata"];
  /** The budget for recalled context. Default: 1000. */
  maxTokens?: number;
}

export interface MemoryOptions extends Conversation, ClientOptions {
  /** Memory never fails a call: its errors come here. Default: `console.warn`. */
  onError?(error: unknown): void;
}

// What we rely on of the SDK's own types, which its releases 5 to 7 have in common.

interface Part {
  type: string;
  id?: string;
  text?: string;
  delta?: string;
  data?: unknown;
}

type Prompt = { role: "system" | "user" | "assistant" | "tool"; content: string | Part[] }[];

interface Params {
  prompt: Prompt;
  providerOptions?: Record<string, object>;
}

export interface Middleware {
  specificationVersion: "v3";
  transformParams<Given extends Params>(call: { params: Given }): Promise<Given>;
  wrapGenerate<Result extends { content: Part[] }>(
    call: { params: Params; doGenerate(): PromiseLike<Result> },
  ): Promise<Result>;
  wrapStream<Result extends { stream: ReadableStream<Part> }>(
    call: { params: Params; doStream(): PromiseLike<Result> },
  ): Promise<Result>;
}

const RECALL_PATIENCE_MS = 3000;
/** An answer ends only once it is stored, so that the next call finds it, unless storing takes longer than this. */
const STORE_PATIENCE_MS = 1000;
const QUERY_CHARACTERS = 8000;
const MAX_HISTORY = 5000;

/** For `wrapLanguageModel({ model, middleware: memory({ userId }) })`. */
export function memory(options: MemoryOptions = {}): Middleware {
  const client = createClient(options);
  const onError = options.onError ?? ((error) => console.warn(`Everkeep: ${error}`));
  /** Each prompt as the app sent it, by the one that the model gets. */
  const originals = new WeakMap<Prompt, Prompt>();

  function conversationOf({ providerOptions }: Params): Conversation {
    const conversation: Conversation = { ...options, ...providerOptions?.everkeep };
    if (conversation.userId) return conversation;
    throw new EverkeepError(
      "BAD_REQUEST",
      "Say whose memory this is: give userId to memory(), or in providerOptions.everkeep",
    );
  }

  function remember(params: Params, answer: Part[]): Promise<void> {
    const messages = [...originals.get(params.prompt) ?? params.prompt, {
      role: "assistant" as const,
      content: answer,
    }];
    return atMost(STORE_PATIENCE_MS, store(client, conversationOf(params), messages).catch(onError));
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const prompt = await withContext(client, conversationOf(params), params.prompt).catch((error) => {
        onError(error);
        return params.prompt;
      });
      originals.set(prompt, params.prompt);
      return { ...params, prompt };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await remember(params, result.content);
      return result;
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      const answer = new Map<unknown, Part>();
      let hasFailed = false;
      const stream = result.stream.pipeThrough(
        new TransformStream<Part, Part>({
          async transform(part, app): Promise<void> {
            if (part.type === "text-delta") {
              answer.set(part.id, { type: "text", text: (answer.get(part.id)?.text ?? "") + part.delta });
            }
            if (["tool-call", "tool-result", "file"].includes(part.type)) answer.set(part, part);
            hasFailed ||= part.type === "error";
            if (part.type === "finish" && !hasFailed) await remember(params, [...answer.values()]);
            app.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

/** Context goes at the very end of the user's last turn, so the provider's prompt cache still holds all before it. */
async function withContext(client: Client, conversation: Conversation, prompt: Prompt): Promise<Prompt> {
  const turn = prompt.findLast((message) => message.role === "user");
  const query = turn && textOf(turn).slice(0, QUERY_CHARACTERS);
  if (!query || typeof turn.content === "string") return prompt;
  const { context } = await client.recall({
    ...ownerOf(conversation),
    query,
    max_tokens: conversation.maxTokens ?? 1000,
    in_prompt: prompt.slice(-MAX_HISTORY).map(textOf),
  }, AbortSignal.timeout(RECALL_PATIENCE_MS));
  if (!context) return prompt;
  return prompt.with(prompt.lastIndexOf(turn), {
    ...turn,
    content: [...turn.content, { type: "text", text: context }],
  });
}

async function store(
  client: Client,
  conversation: Conversation,
  messages: Prompt,
): Promise<void> {
  await client.add({
    ...ownerOf(conversation),
    session_id: conversation.sessionId,
    agent_id: conversation.agentId,
    metadata: conversation.metadata,
    messages: messages.slice(-MAX_HISTORY).map(({ role, content }) => ({
      role,
      content: typeof content === "string" ? content : content.map((part) => ({ ...part, data: asJson(part.data) })),
    })),
  });
}

function ownerOf(
  { userId, appId, projectId }: Conversation,
): Pick<Input<"recall">, "user_id" | "app_id" | "project_id"> {
  return { user_id: userId, app_id: appId, project_id: projectId };
}

function textOf({ content }: Prompt[number]): string {
  return typeof content === "string"
    ? ""
    : content.flatMap((part) => part.type === "text" ? part.text : []).join("\n").trim();
}

/** A file's bytes, bare or tagged with their kind, as base64. */
function asJson(data: unknown): unknown {
  if (data instanceof Uint8Array) return btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
  return typeof data === "object" && data !== null && "data" in data ? asJson(data.data) : data;
}

/** The work goes on either way. */
function atMost(ms: number, work: Promise<void>): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms);
    work.then(resolve, reject).then(() => clearTimeout(timer));
  });
}
