import { pathToFileURL } from "node:url";
import { cronProblem } from "./overrides.ts";
import type { AnyStrategy } from "./strategy.ts";
import { triggersOf } from "./triggers.ts";

const API_SPECIFIER = "everkeep/strategy";
const API_URL = "file:///everkeep/strategy.js";
const API_GLOBAL = "everkeep.strategy";

/**
 * Imports a user's file and returns the strategy of that name among its exports. `version` tells an edited file from
 * the one in the module cache. Wherever the file lies, and however we were installed, "everkeep/strategy" is `api`.
 */
export async function importStrategy<Services>(
  name: string,
  path: string,
  version: string,
  api: object,
): Promise<AnyStrategy<Services>> {
  using _ = await provide(api);
  const exported = Object.values(await import(`${pathToFileURL(path)}?${encodeURIComponent(version)}`));
  const strategy = exported.find((value): value is AnyStrategy<Services> =>
    Object(value).name === name && Array.isArray(Object(value).triggers)
  );
  if (!strategy) throw new Error(`it exports no strategy named ${name}`);
  for (const { pattern } of triggersOf(strategy, "cron")) {
    const problem = cronProblem(pattern);
    if (problem) throw new Error(problem);
  }
  return strategy;
}

/** The module is made from the live object, since in a bundle no file holds the API by itself. */
async function provide(api: object): Promise<Disposable> {
  const { registerHooks } = await import("node:module");
  Object.assign(globalThis, { [Symbol.for(API_GLOBAL)]: api });
  const source = `export const { ${Object.keys(api)} } = globalThis[Symbol.for("${API_GLOBAL}")];`;
  const hooks = registerHooks({
    resolve: (specifier, context, next) =>
      specifier === API_SPECIFIER ? { url: API_URL, shortCircuit: true } : next(specifier, context),
    load: (url, context, next) =>
      url === API_URL ? { source, format: "module", shortCircuit: true } : next(url, context),
  });
  return { [Symbol.dispose]: () => hooks.deregister() };
}
