// What a command takes from its process: settings and signals.

import { log } from "../../support/log.ts";
import { loadSettings } from "../../support/settings/load.ts";
import type { Settings } from "../../support/settings/schema.ts";

/** Also reports unknown settings. */
export async function settingsOf(root: string, overrides?: Record<string, unknown>): Promise<Settings> {
  const { settings, warnings } = await loadSettings(root, Deno.env.toObject(), overrides);
  for (const warning of warnings) log.warn`${warning}`;
  return settings;
}

/** Resolves on the first Ctrl-C or SIGTERM. A second one ends the process at once, which loses nothing either. */
export function stopSignal(): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  let received = 0;
  for (const signal of ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => received++ === 0 ? resolve() : Deno.exit(130));
  }
  return promise;
}

/**
 * For a process that serves. A rejection that nothing awaits, a callback that throws, or a socket's `error` with no
 * listener would end it for everyone. Going on is safe: work is in the journal, and is tried again from there.
 */
export function surviveStrayErrors(): void {
  const survive = (event: Event, error: Error | undefined): void => {
    event.preventDefault();
    log.error`Nothing handled an error: ${error?.stack ?? error}`;
  };
  globalThis.addEventListener("unhandledrejection", (event) => survive(event, event.reason));
  globalThis.addEventListener("error", (event) => survive(event, event.error));
}
