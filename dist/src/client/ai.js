// Memory for the Vercel AI SDK: a middleware that recalls before each call of a model, and stores the exchange after it.
import { createClient, EverkeepError } from "./mod.js";
const RECALL_PATIENCE_MS = 3000;
/** An answer ends only once it is stored, so that the next call finds it, unless storing takes longer than this. */ const STORE_PATIENCE_MS = 1000;
const QUERY_CHARACTERS = 8000;
const MAX_HISTORY = 5000;
/** For `wrapLanguageModel({ model, middleware: memory({ userId }) })`. */ export function memory(options = {}) {
  const client = createClient(options);
  const onError = options.onError ?? ((error)=>console.warn(`Everkeep: ${error}`));
  /** Each prompt as the app sent it, by the one that the model gets. */ const originals = new WeakMap();
  function conversationOf({ providerOptions }) {
    const conversation = {
      ...options,
      ...providerOptions?.everkeep
    };
    if (conversation.userId) return conversation;
    throw new EverkeepError("BAD_REQUEST", "Say whose memory this is: give userId to memory(), or in providerOptions.everkeep");
  }
  function remember(params, answer) {
    const messages = [
      ...originals.get(params.prompt) ?? params.prompt,
      {
        role: "assistant",
        content: answer
      }
    ];
    return atMost(STORE_PATIENCE_MS, store(client, conversationOf(params), messages).catch(onError));
  }
  return {
    specificationVersion: "v3",
    async transformParams ({ params }) {
      const prompt = await withContext(client, conversationOf(params), params.prompt).catch((error)=>{
        onError(error);
        return params.prompt;
      });
      originals.set(prompt, params.prompt);
      return {
        ...params,
        prompt
      };
    },
    async wrapGenerate ({ doGenerate, params }) {
      const result = await doGenerate();
      await remember(params, result.content);
      return result;
    },
    async wrapStream ({ doStream, params }) {
      const result = await doStream();
      const answer = new Map();
      let hasFailed = false;
      const stream = result.stream.pipeThrough(new TransformStream({
        async transform (part, app) {
          if (part.type === "text-delta") {
            answer.set(part.id, {
              type: "text",
              text: (answer.get(part.id)?.text ?? "") + part.delta
            });
          }
          if ([
            "tool-call",
            "tool-result",
            "file"
          ].includes(part.type)) answer.set(part, part);
          hasFailed ||= part.type === "error";
          if (part.type === "finish" && !hasFailed) await remember(params, [
            ...answer.values()
          ]);
          app.enqueue(part);
        }
      }));
      return {
        ...result,
        stream
      };
    }
  };
}
/** Context goes at the very end of the user's last turn, so the provider's prompt cache still holds all before it. */ async function withContext(client, conversation, prompt) {
  const turn = prompt.findLast((message)=>message.role === "user");
  const query = turn && textOf(turn).slice(0, QUERY_CHARACTERS);
  if (!query || typeof turn.content === "string") return prompt;
  const { context } = await client.recall({
    ...ownerOf(conversation),
    query,
    max_tokens: conversation.maxTokens ?? 1000,
    in_prompt: prompt.slice(-MAX_HISTORY).map(textOf)
  }, AbortSignal.timeout(RECALL_PATIENCE_MS));
  if (!context) return prompt;
  return prompt.with(prompt.lastIndexOf(turn), {
    ...turn,
    content: [
      ...turn.content,
      {
        type: "text",
        text: context
      }
    ]
  });
}
async function store(client, conversation, messages) {
  await client.add({
    ...ownerOf(conversation),
    session_id: conversation.sessionId,
    agent_id: conversation.agentId,
    metadata: conversation.metadata,
    messages: messages.slice(-MAX_HISTORY).map(({ role, content })=>({
        role,
        content: typeof content === "string" ? content : content.map((part)=>({
            ...part,
            data: asJson(part.data)
          }))
      }))
  });
}
function ownerOf({ userId, appId, projectId }) {
  return {
    user_id: userId,
    app_id: appId,
    project_id: projectId
  };
}
function textOf({ content }) {
  return typeof content === "string" ? "" : content.flatMap((part)=>part.type === "text" ? part.text : []).join("\n").trim();
}
/** A file's bytes, bare or tagged with their kind, as base64. */ function asJson(data) {
  if (data instanceof Uint8Array) return btoa(Array.from(data, (byte)=>String.fromCharCode(byte)).join(""));
  return typeof data === "object" && data !== null && "data" in data ? asJson(data.data) : data;
}
/** The work goes on either way. */ function atMost(ms, work) {
  return new Promise((resolve, reject)=>{
    const timer = setTimeout(resolve, ms);
    work.then(resolve, reject).then(()=>clearTimeout(timer));
  });
}
