import { pathToFileURL } from "node:url";
import { z } from "zod";
import { cronSchema } from "./cron.ts";
import type { AnyStrategy } from "./strategy.ts";

const API_SPECIFIER = "everkeep/strategy";
const API_URL = "file:///everkeep/strategy.js";
const API_GLOBAL = "everkeep.strategy";

const event = z.object({ name: z.string() }, "expected an event, such as episodeWritten");
const amount = z.number().nonnegative().optional();

/** A file is run without a check of its types, and what the engine reads inside a transaction has to be sound. */
const strategySchema = z.object({
  triggers: z.array(z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("event"), event }),
    z.object({ kind: z.literal("idle"), event, seconds: z.number().positive(), field: z.string() }),
    z.object({ kind: z.literal("cron"), pattern: cronSchema }),
    z.object({ kind: z.literal("manual") }),
  ])),
  gate: z.object({ threshold: z.int().positive(), cooldownSeconds: amount, eventField: z.string().optional() })
    .optional(),
  pool: z.string().min(1).optional(),
  delayMs: amount,
  execute: z.function(),
});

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
  const strategy = exported.find((value) => typeof value === "object" && Object(value).name === name);
  if (!strategy) throw new Error(`it exports no strategy named ${name}`);
  const [issue] = strategySchema.safeParse(strategy).error?.issues ?? [];
  if (issue) throw new Error(`${issue.message} (at ${issue.path.join(".")})`);
  return strategy as AnyStrategy<Services>;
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
