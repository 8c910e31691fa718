import { z } from "zod";
import { ITEM_PREFIXES, type ItemList, type Profile, profileKind } from "../../memory/kinds/mod.ts";
import { emptyProfile, itemsOf, newItemId, revised } from "../../memory/profile_items.ts";
import { EverkeepError } from "../../support/errors.ts";
import { masked, oneOwner, ownerId, ownerOf, scopeFields } from "../fields.ts";
import { defineOperation, viewerOf } from "../operation.ts";
import { profileSchema } from "../view_schemas.ts";
import { Views } from "../views.ts";
import { checkVersion, wording } from "./fields.ts";

const TYPES = {
  explicit_info: { list: "explicitInfo", label: "category" },
  implicit_traits: { list: "implicitTraits", label: "trait" },
} as const satisfies Record<string, { list: ItemList; label: string }>;

/** The SDK sends a plain dict's data as null. */
const NO_DATA = "data is required; with the Python SDK, pass EditInputOperationsInner.from_dict(operation)";

/** A profile is one YAML document, which every change parses and writes whole while other requests wait. */
const MAX_PROFILE = { values: 5000, characters: 1_000_000 };

const actionSchema = z.enum(["add", "update", "delete"]);
const typeSchema = z.enum(["explicit_info", "implicit_traits"]);

const changeSchema = z.object({
  action: actionSchema,
  type: typeSchema,
  item_id: z.string().nullish(),
  data: z.looseObject({
    category: wording.nullish(),
    trait: wording.nullish(),
    description: wording.max(4000).nullish(),
  }).nullish().describe("Other keys are kept. A null never overwrites"),
  reason: z.string().max(256).nullish(),
});

type Change = z.output<typeof changeSchema>;

const resultSchema = z.object({
  op_index: z.int(),
  action: actionSchema,
  type: typeSchema,
  status: z.enum(["applied", "rejected"]),
  item_id: z.string().nullable(),
  new_item_id: z.string().nullable(),
  error: z.string().nullable(),
});

type Result = z.output<typeof resultSchema>;

export const edit = defineOperation({
  summary: "Add, change and delete the items of a user's profile",
  access: "write",
  showsConversations: true,
  input: z.object({
    ...scopeFields,
    user_id: ownerId,
    memory_type: z.literal("profile").nullish(),
    operations: z.array(changeSchema.superRefine((change, context) => {
      const problem = problemWith(change);
      if (problem) context.addIssue(`Value error, ${problem}`);
    })).min(1).max(50),
    version: z.int().nullish().describe("The profile's, as last read. If it has changed since, the answer is 409"),
  }),
  output: z.object({
    user_id: z.string(),
    version: z.int(),
    applied: z.int(),
    results: z.array(resultSchema),
    profile: profileSchema.shape.profile_data,
  }),
  reach: oneOwner,

  run(input, call) {
    const { writer, clock, settings } = call.services;
    return writer.commit(ownerOf(input), async (draft) => {
      const memory = await draft.memory();
      const before = memory.get(profileKind, input.user_id) ?? emptyProfile(input.user_id);
      checkVersion("profile", before.version, input.version);
      // Before masking, which takes seconds for as many values as a body can hold.
      checkGrowth(before, input.operations);
      let profile = structuredClone(before);
      const results = masked(settings, input.operations).map((change, at) => apply(profile, change, at));
      const applied = results.filter(({ status }) => status === "applied").length;
      if (applied > 0) await draft.put(profileKind, profile = revised(profile, clock.now()));
      const { profile_data } = new Views(memory, viewerOf(call)).profile(profile);
      return { user_id: input.user_id, version: profile.version, applied, results, profile: profile_data };
    });
  },
});

function problemWith({ action, type, item_id, data }: Change): string | null {
  const { list, label } = TYPES[type];
  if (action === "add" && item_id) return "add takes no item_id";
  if (action !== "add" && !new RegExp(`^${ITEM_PREFIXES[list]}_[0-9a-f]{24}$`).test(item_id ?? "")) {
    return `${action} of ${type} needs an item_id of '${ITEM_PREFIXES[list]}_' and 24 hex digits`;
  }
  if (action === "delete") return null;
  if (!data) return NO_DATA;
  if (action === "add") return data[label] && data.description ? null : `data needs ${label} and description`;
  return data[label] || data.description ? null : `data needs ${label} or description`;
}

/** One that is over the limit already can still shrink. */
function checkGrowth(before: Profile, changes: readonly Change[]): void {
  const after = structuredClone(before);
  changes.forEach((change, at) => apply(after, change, at));
  const [old, size] = [before, after].map((profile) => {
    let values = 0;
    const { length: characters } = JSON.stringify(itemsOf(profile), (_key, value) => (values++, value));
    return { values, characters };
  });
  for (const unit of ["values", "characters"] as const) {
    if (size[unit] <= Math.max(MAX_PROFILE[unit], old[unit])) continue;
    throw new EverkeepError("INVALID_INPUT", `A profile may hold at most ${MAX_PROFILE[unit]} ${unit}: operations`);
  }
}

/** Changes `profile` in place. */
function apply(profile: Profile, { action, type, item_id = null, data }: Change, op_index: number): Result {
  const { list } = TYPES[type];
  const items = profile[list];
  const given = Object.fromEntries(Object.entries(data ?? {}).filter(([, value]) => value !== null));
  const result: Result = { op_index, action, type, status: "applied", item_id, new_item_id: null, error: null };
  if (action === "add") {
    const new_item_id = newItemId(list);
    items.push({ ...given, description: data!.description!, item_id: new_item_id });
    return { ...result, new_item_id };
  }
  const at = items.findIndex((item) => item.item_id === item_id);
  if (at < 0) return { ...result, status: "rejected", error: `The profile has no item ${item_id}` };
  if (action === "delete") items.splice(at, 1);
  else items[at] = { ...items[at], ...given, item_id: items[at].item_id };
  return result;
}
