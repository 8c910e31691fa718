import type { Call } from "./operation.ts";

/** Whether a call comes from the EverOS Cloud SDK, which needs a few answers in Cloud's form. */
export function isSdkRequest({ userAgent }: Call): boolean {
  return userAgent.startsWith("OpenAPI-Generator/");
}
