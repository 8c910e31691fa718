import type { Call } from "./operation.ts";
import type { Viewer } from "./views.ts";

/** Whether a call comes from the EverOS Cloud SDK, which needs a few answers in Cloud's form. */
export function isSdkRequest({ userAgent }: Call): boolean {
  return userAgent.startsWith("OpenAPI-Generator/");
}

export function viewerOf(call: Call): Viewer {
  const { settings, chat } = call.services;
  return { zone: settings.memory.timezone, forSdk: isSdkRequest(call), drawsFacts: chat !== null };
}
