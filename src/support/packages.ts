// A start fetches the packages of every module that Deno can see imported, and no others (`npm-lazy-caching` in
// deno.json). What few installations need is kept out of its sight, and fetched at first use or by `everkeep fetch`.

import { fileURLToPath } from "node:url";
import { EverkeepError } from "./errors.ts";

export const DENO_CONFIG = fileURLToPath(import.meta.resolve("../../deno.json"));

/** Imports a module by its resolved URL. `feature` names it in the error. */
export async function importOnDemand<Module>(feature: string, url: string): Promise<Module> {
  try {
    return await import(url);
  } catch (cause) {
    throw notFetched(feature, cause);
  }
}

/** Fetches what these files or folders import, without running them. */
export async function fetchPackages(feature: string, ...urls: string[]): Promise<void> {
  // A compiled binary holds them all.
  if (Deno.build.standalone) return;
  const args = ["cache", "--quiet", "--config", DENO_CONFIG, ...urls.map((url) => fileURLToPath(url))];
  const { success, stderr } = await new Deno.Command(Deno.execPath(), { args, env: { NO_COLOR: "1" } }).output();
  if (!success) throw notFetched(feature, new Error(new TextDecoder().decode(stderr)));
}

function notFetched(feature: string, cause: unknown): EverkeepError {
  const message = `Cannot fetch the packages for ${feature}; run \`everkeep fetch\` while the npm registry is in reach`;
  return new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", message, { retryAfterMs: 10_000, cause });
}

/** One of the defaults that ship in `config/`. */
export function readPackaged(path: string): string {
  return Deno.readTextFileSync(new URL(`../../config/${path}`, import.meta.url));
}
