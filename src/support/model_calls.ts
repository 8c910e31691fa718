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

/** Listeners run in the caller's async context, which is how a call is charged to its run, step and trace. */
export function reportModelCall(call: ModelCall): void {
  for (const listener of listeners) listener(call);
}

export function onModelCall(listener: (call: ModelCall) => void): Disposable {
  listeners.add(listener);
  return { [Symbol.dispose]: () => void listeners.delete(listener) };
}
