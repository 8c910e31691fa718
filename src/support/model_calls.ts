/** One request to a model provider, answered or not. */
export interface ModelCall {
  kind: "chat" | "embedding" | "rerank";
  /** What was asked for, such as the name of the answer's schema. Never users' text. */
  name: string;
  model: string;
  inputTokens: number;
  outputTokens: number;
  ms: number;
  ok: boolean;
}

const listeners = new Set<(call: ModelCall) => void>();

/**
 * Times a request and reports it, answered or not. `request` notes the tokens as soon as it knows them.
 * Listeners run in the caller's async context, which is how a call is charged to its run, step and trace.
 */
export async function asModelCall<T>(
  about: Pick<ModelCall, "kind" | "name" | "model">,
  request: (tokens: Pick<ModelCall, "inputTokens" | "outputTokens">) => Promise<T>,
): Promise<T> {
  const started = performance.now();
  const tokens = { inputTokens: 0, outputTokens: 0 };
  let ok = false;
  try {
    const result = await request(tokens);
    ok = true;
    return result;
  } finally {
    const call = { ...about, ...tokens, ms: performance.now() - started, ok };
    for (const listener of listeners) listener(call);
  }
}

export function onModelCall(listener: (call: ModelCall) => void): Disposable {
  listeners.add(listener);
  return { [Symbol.dispose]: () => void listeners.delete(listener) };
}
