import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import type { PromptOverrides } from "../../memory/events.ts";
import { readPackaged } from "../../support/settings/packaged.ts";
import { decodeText, stampAt } from "../../support/files.ts";
import { log } from "../../support/log.ts";

const slotSchema = z.object({ enabled: z.stringbool().or(z.boolean()).default(true), template: z.string().nullish() });

interface RootSlot {
  stamp: string;
  template: string | null;
  problem: string | null;
}

/** Prompts by name: the call's own, else `<root>/prompt_slots/<slot>.yaml`, else ours in `config/prompt_slots`. */
export class PromptSlots {
  readonly #packaged = new Map<string, string>();
  readonly #underRoot = new Map<string, RootSlot>();

  constructor(private readonly root: string) {}

  /** A root's file is read again once it has changed. One that is disabled, blank or unreadable is unused. */
  get(slot: string, overrides?: PromptOverrides): string {
    return overrides?.[slot]?.trim() || this.#fromRoot(slot) || this.#fromPackage(slot);
  }

  /** The root's files that could not be read when they were last wanted. */
  get problems(): string[] {
    return [...this.#underRoot.values()].flatMap(({ problem }) => problem ?? []);
  }

  #fromRoot(slot: string): string | null {
    const path = join(this.root, "prompt_slots", `${slot}.yaml`);
    const stamp = stampAt(path);
    if (stamp === null) this.#underRoot.delete(slot);
    else if (stamp !== this.#underRoot.get(slot)?.stamp) this.#underRoot.set(slot, { stamp, ...readSlot(path) });
    return this.#underRoot.get(slot)?.template ?? null;
  }

  #fromPackage(slot: string): string {
    if (!this.#packaged.has(slot)) this.#packaged.set(slot, templateIn(readPackaged(`prompt_slots/${slot}.yaml`))!);
    return this.#packaged.get(slot)!;
  }
}

function readSlot(path: string): Omit<RootSlot, "stamp"> {
  try {
    return { template: templateIn(decodeText(Deno.readFileSync(path))), problem: null };
  } catch {
    const problem =
      `${path} is not used: it should be YAML with "template" (text) and, if wanted, "enabled" (true or false)`;
    log.warn`${problem}`;
    return { template: null, problem };
  }
}

function templateIn(yaml: string): string | null {
  const { enabled, template } = slotSchema.parse(parse(yaml) ?? {});
  return enabled ? template?.trim() ?? null : null;
}

const PLACEHOLDER = /\{\{|\}\}|\{(\w+)\}/g;

/** Replaces known placeholders and leaves others. `{{` and `}}` give braces. Values are never read as templates. */
export function fillTemplate(template: string, values: Record<string, string> = {}): string {
  return template.replace(
    PLACEHOLDER,
    (whole, name?: string) => name === undefined ? whole[0] : Object.hasOwn(values, name) ? values[name] : whole,
  );
}

/**
 * A template and its data as two turns. Our templates hold instructions only, and the data follows them.
 * One that places `{<dataName>}` itself, as EverOS's do, is filled in and sent as the data.
 */
export function turnsOf(
  template: string,
  dataName: string,
  values: Record<string, string>,
): { system: string; user: string } {
  const filled = fillTemplate(template, values);
  const placesData = [...template.matchAll(PLACEHOLDER)].some(([, name]) => name === dataName);
  return placesData ? { system: "Follow the request.", user: filled } : { system: filled, user: values[dataName] };
}
