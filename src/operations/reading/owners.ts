import { z } from "zod";
import { DEFAULT_SCOPE, ownerOfKey, scopeKey } from "../../memory/owner.ts";
import { holdingsOf, scopesWithin } from "../../store/catalogue/owners.ts";
import { ownerFields, ownerIfNamed, scopeFields, scopeOf } from "../fields.ts";
import { defineOperation, withinGrant } from "../operation.ts";
import { offsetOf, pageFigures, paging } from "../paging.ts";

const MAX_SCOPES = 1000;

const scopeSchema = z.object({ app_id: z.string(), project_id: z.string() });

const ownerSchema = scopeSchema.extend({
  track: z.string().describe("user or agent"),
  id: z.string(),
  name: z.string().nullable().describe("The sender_name of their latest messages"),
  version: z.int().describe("Changes whenever their memory does"),
  memories: z.int().describe("A user's episodes, or an agent's cases"),
  open_cells: z.int(),
  markdown_bytes: z.int(),
});

export const listOwners = defineOperation({
  summary: "List the users and agents who have memory, by scope and id",
  access: "read",
  input: z.object({
    search: z.string().max(256).default("").describe("Part of a name, an id or a scope, in any letter case"),
    app_id: scopeFields.app_id.unwrap().optional().describe("By itself, all of the app's projects"),
    project_id: scopeFields.project_id.unwrap().optional(),
    ...ownerFields,
    ...paging,
  }),
  output: z.object({ ...pageFigures, items: z.array(ownerSchema) }),
  reach: withinGrant,

  async run(input, { grant, services: { database, directory } }) {
    const { search, app_id, project_id, page, page_size } = input;
    const scope = { app_id: app_id ?? DEFAULT_SCOPE.appId, project_id: project_id ?? DEFAULT_SCOPE.projectId };
    const under = project_id ? scopeKey(scopeOf(scope)) : app_id ?? null;
    const query = { grant, under, owner: ownerIfNamed({ ...input, ...scope }) };
    const { total, entries } = await directory.find(query, search, { offset: offsetOf(input), limit: page_size });
    const items = await Promise.all(entries.map(async ({ key, name, version }) => {
      const { appId, projectId, track, id } = ownerOfKey(key);
      return { app_id: appId, project_id: projectId, track, id, name, version, ...await holdingsOf(database.sql, key) };
    }));
    return { total, page, page_size, items };
  },
});

export const listScopes = defineOperation({
  summary: "List the scopes that have memory or knowledge",
  access: "read",
  input: z.object({}),
  output: z.object({ scopes: z.array(scopeSchema).describe(`The first ${MAX_SCOPES}`) }),
  reach: withinGrant,

  async run(_input, { grant, services: { database } }) {
    const scopes = await scopesWithin(database.sql, grant, MAX_SCOPES);
    return { scopes: scopes.map(({ appId, projectId }) => ({ app_id: appId, project_id: projectId })) };
  },
});
