import { sql as raw } from "kysely";
import { z } from "zod";
import { soleOwner } from "../../memory/grant.ts";
import { ownerKey, ownerOfKey, scopeKey } from "../../memory/owner.ts";
import { countOf } from "../../store/sql/count.ts";
import { defineOperation } from "../operation.ts";
import { offsetOf, pageFigures, paging } from "../paging.ts";

const ownerSchema = z.object({
  app_id: z.string(),
  project_id: z.string(),
  track: z.string().describe("user or agent"),
  id: z.string(),
  memories: z.int().describe("A user's episodes, or an agent's cases"),
  open_cells: z.int(),
  markdown_bytes: z.int(),
});

export const listOwners = defineOperation({
  method: "GET",
  path: "/owners",
  summary: "List the users and agents who have memory, by scope and id",
  access: "read",
  input: z.object({
    search: z.string().max(256).default("").describe("Part of an id or a scope"),
    ...paging,
  }),
  output: z.object({ ...pageFigures, items: z.array(ownerSchema) }),
  reach: () => ({ filtered: true }),

  async run({ search, page, page_size }, { grant, services: { database } }) {
    const sole = soleOwner(grant);
    const pattern = `%${encodeURIComponent(search).toLowerCase().replace(/[%_!]/g, "!$&")}%`;
    const owners = database.sql.selectFrom("owners")
      .where(({ or, eb }) => or([eb("key", "like", "%/%/user/%"), eb("key", "like", "%/%/agent/%")]))
      .where(raw<boolean>`lower(key) like ${pattern} escape '!'`)
      // "0" follows "/", so this is every key that begins with the scope's.
      .$if(
        grant.scope !== null,
        (all) => all.where("key", ">", `${scopeKey(grant.scope!)}/`).where("key", "<", `${scopeKey(grant.scope!)}0`),
      )
      .$if(sole !== null, (all) => all.where("key", "=", ownerKey(sole!)))
      .where(({ or, exists, selectFrom }) =>
        or([
          exists(
            selectFrom("files").select("path").whereRef("owner", "=", "owners.key").where("stamp", "is not", null),
          ),
          exists(selectFrom("cell_owners").select("cell").whereRef("owner", "=", "owners.key")),
        ])
      );
    const total = await countOf(owners);
    const offset = Math.min(offsetOf({ page, page_size }), total);
    const rows = await owners.select([
      "key",
      raw<number>`(select count(*) from tracked_entries where owner = owners.key)`.as("memories"),
      raw<number>`(select count(*) from cell_owners where owner = owners.key)`.as("open_cells"),
      raw<number>`(select cast(coalesce(sum(size), 0) as bigint) from files where owner = owners.key)`.as(
        "markdown_bytes",
      ),
    ]).orderBy("key").limit(page_size).offset(offset).execute();
    const items = rows.map(({ key, ...counts }) => {
      const { appId, projectId, track, id } = ownerOfKey(key);
      return { app_id: appId, project_id: projectId, track, id, ...counts };
    });
    return { total, page, page_size, items };
  },
});
