import { join } from "node:path";
import defer * as YAML from "yaml";
import { z } from "zod";
import type { PromptOverrides } from "../../memory/events.ts";
import { decodeText, stampAt } from "../../support/files.ts";
import { log } from "../../support/log.ts";
import { readPackaged } from "../../support/packages.ts";
import { PLACEHOLDER } from "../../support/templates.ts";

const fileSchema = z.object({
  enabled: z.stringbool().or(z.boolean()).default(true),
  template: z.string().nullish(),
  instructions: z.string().nullish(),
});

/** The key that holds the text, in the files of each of the root's folders. */
const TEXT_KEYS = { prompt_slots: "template", custom_instructions: "instructions" } as const;
type Folder = keyof typeof TEXT_KEYS;

/** Where EverOS's name for a file of instructions is not our slot's. */
const INSTRUCTION_NAMES: Record<string, string> = { episode_reflect: "reflect" };

interface RootFile {
  stamp: string;
  text: string | null;
  problem: string | null;
}

/** Prompts by name. A root's file is read again once it has changed. One that is disabled, blank or unreadable is unused. */
export class PromptSlots {
  readonly #packaged = new Map<string, string>();
  readonly #underRoot = new Map<string, RootFile>();

  constructor(private readonly root: string) {}

  /**
   * The call's own template, else `<root>/prompt_slots/<slot>.yaml`, else ours. What the root's `custom_instructions`
   * have for the slot goes where the template asks for it, or else at its end.
   */
  get(slot: string, overrides?: PromptOverrides): string {
    const template = overrides?.[slot]?.trim() || this.#fromRoot("prompt_slots", slot) || this.#fromPackage(slot);
    const instructions = this.#fromRoot("custom_instructions", INSTRUCTION_NAMES[slot] ?? slot) ?? "";
    // Instructions are no template, so their braces have to survive the filling.
    const literal = instructions.replace(/[{}]/g, "$&$&");
    const placed = template.replace(PLACEHOLDER, (whole, name) => name === "custom_instructions" ? literal : whole);
    return placed !== template || literal === "" ? placed : `${template}\n\n${literal}`;
  }

  /** The root's files that could not be read when they were last wanted. */
  get problems(): string[] {
    return [...this.#underRoot.values()].flatMap(({ problem }) => problem ?? []);
  }

  #fromRoot(folder: Folder, name: string): string | null {
    const path = join(this.root, folder, `${name}.yaml`);
    const stamp = stampAt(path);
    if (stamp === null) this.#underRoot.delete(path);
    else if (stamp !== this.#underRoot.get(path)?.stamp) this.#underRoot.set(path, { stamp, ...read(folder, path) });
    return this.#underRoot.get(path)?.text ?? null;
  }

  #fromPackage(slot: string): string {
    const read = (): string => textIn("prompt_slots", readPackaged(`prompt_slots/${slot}.yaml`))!;
    return this.#packaged.getOrInsertComputed(slot, read);
  }
}

function read(folder: Folder, path: string): Omit<RootFile, "stamp"> {
  try {
    return { text: textIn(folder, decodeText(Deno.readFileSync(path))), problem: null };
  } catch {
    const problem = `${path} is not used: it should be YAML with "${TEXT_KEYS[folder]}" (text) and, ` +
      `if wanted, "enabled" (true or false)`;
    log.warn`${problem}`;
    return { text: null, problem };
  }
}

function textIn(folder: Folder, yaml: string): string | null {
  const file = fileSchema.parse(YAML.parse(yaml) ?? {});
  return file.enabled ? file[TEXT_KEYS[folder]]?.trim() ?? null : null;
}
