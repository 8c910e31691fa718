import { join } from "node:path";
import { parse } from "smol-toml";
import { EverkeepError, messageOf } from "../errors.ts";
import { readText } from "../files.ts";
import { isMap } from "../json.ts";
import { DEFAULT_CHAT_MODEL, IGNORED_SETTINGS, type Settings, settingsSchema } from "./schema.ts";

type Table = Record<string, unknown>;
export type Environment = Record<string, string | undefined>;

export interface LoadedSettings {
  settings: Settings;
  /** Keys that mean nothing, and so are probably typos, and a model that is being retired. */
  warnings: string[];
}

/** Variables whose names do not follow `EVEROS_<SECTION>__<KEY>`. */
const VARIABLE_ALIASES: Record<string, string> = {
  EVEROS_OME_MAX_CONCURRENT_RUNS: "EVEROS_OME__MAX_CONCURRENT_RUNS",
  EVEROS_OME_RUN_TIMEOUT_SECONDS: "EVEROS_OME__RUN_TIMEOUT_SECONDS",
  EVEROS_DISABLE_CASCADE: "EVEROS_CASCADE__DISABLED",
  EVEROS_DISABLE_CASCADE_WATCHER: "EVEROS_CASCADE__DISABLE_WATCHER",
  EVEROS_LOG_LEVEL: "EVEROS_LOGGING__LEVEL",
  HF_TOKEN: "EVEROS_EMBEDDING__HUB_TOKEN",
  HF_ENDPOINT: "EVEROS_EMBEDDING__HUB_URL",
};

/** Defaults, then `<root>/everos.toml`, then the environment, then `overrides`. */
export async function loadSettings(
  root: string,
  environment: Environment,
  overrides: Table = {},
): Promise<LoadedSettings> {
  const path = join(root, "everos.toml");
  const given = [await readToml(path), fromEnvironment(environment), overrides].reduce(merge);
  // Compiling the schema would take longer than this one use of it.
  const { data, error } = settingsSchema.safeParse(given, { jitless: true });
  if (error) {
    const [{ path: key, message }] = error.issues;
    const variable = `EVEROS_${key.join("__").toUpperCase()}`;
    throw new EverkeepError(
      "CONFIGURATION_ERROR",
      `Cannot use ${key.join(".")} (from ${path} or ${variable}): ${message}`,
    );
  }
  const warnings = unknownKeys(given, data)
    .filter((key) => !IGNORED_SETTINGS.some((pattern) => pattern.test(key)))
    .map((key) => `The setting ${key} is unknown and has no effect; check its spelling`);
  // It was EverOS's default and ours, so `init` has written it into many roots.
  if (/^(openai\/)?gpt-4\.1-mini\b/.test(data.llm.model)) {
    const successor = data.llm.model.includes("/") ? DEFAULT_CHAT_MODEL : DEFAULT_CHAT_MODEL.split("/")[1];
    warnings.push(
      `OpenAI is reported to shut ${data.llm.model} down on 2027-01-14; set model = "${successor}" under [llm]`,
    );
  }
  return { settings: data, warnings };
}

/** An absent file is an empty table. */
export async function readToml(path: string): Promise<Table> {
  try {
    return parse(await readText(path) ?? "");
  } catch (cause) {
    // The parser's message goes on to quote the lines around the fault, which may hold a key.
    const [problem] = messageOf(cause).split("\n");
    const line = cause instanceof Error && "line" in cause ? `, line ${cause.line}` : "";
    throw new EverkeepError("CONFIGURATION_ERROR", `Cannot read ${path}${line}: ${problem}`, { cause });
  }
}

function fromEnvironment(environment: Environment): Table {
  return Object.entries(environment).flatMap(([variable, value]) => {
    const name = VARIABLE_ALIASES[variable] ?? variable;
    if (!name.startsWith("EVEROS_") || !name.includes("__")) return [];
    const path = name.slice("EVEROS_".length).toLowerCase().split("__");
    return [path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), value) as Table];
  }).reduce(merge, {});
}

function merge(base: Table, over: Table): Table {
  const merged = { ...base };
  for (const [key, value] of Object.entries(over)) {
    if (value !== undefined) merged[key] = isMap(value) && isMap(base[key]) ? merge(base[key], value) : value;
  }
  return merged;
}

function unknownKeys(given: Table, known: Table, prefix = ""): string[] {
  return Object.entries(given).flatMap(([key, value]) => {
    if (!Object.hasOwn(known, key)) return value === undefined ? [] : [prefix + key];
    return isMap(value) && isMap(known[key]) ? unknownKeys(value, known[key], `${prefix}${key}.`) : [];
  });
}
