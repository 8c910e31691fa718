import { z } from "zod";
import { ownerOfKey } from "../../memory/owner.ts";
import { pageOfOwners } from "../../store/catalogue/owners.ts";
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
    const { total, rows } = await pageOfOwners(database.sql, grant, search, offsetOf({ page, page_size }), page_size);
    const items = rows.map(({ key, ...counts }) => {
      const { appId, projectId, track, id } = ownerOfKey(key);
      return { app_id: appId, project_id: projectId, track, id, ...counts };
    });
    return { total, page, page_size, items };
  },
});
