// An export can be far larger than a request, so it passes through a file in the root that the command names.

import { z } from "zod";
import { EverkeepError } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import { ownerFields, ownerIfNamed, scopeFields, scopeOf } from "../fields.ts";
import { defineOperation } from "../operation.ts";

const transfer = z.string().regex(/^[0-9a-f]{32}$/).describe("The name of a file in .index/everkeep/transfers");
const tallySchema = z.object({ owners: z.int(), files: z.int(), buffered_messages: z.int() });

export const exportMemory = defineOperation({
  method: "POST",
  path: "/transfers/export",
  summary: "Write one owner, or a whole scope, to a file for `everkeep export`",
  access: "admin",
  input: z.object({ transfer, ...scopeFields, ...ownerFields }),
  output: tallySchema,
  reach: () => ({}),

  async run(input, { services }) {
    const { exportTo } = await import("../portability/export.ts");

    return await exportTo(services, services.folders.transfer(input.transfer), scopeOf(input), ownerIfNamed(input));
  },
});

export const importMemory = defineOperation({
  method: "POST",
  path: "/transfers/import",
  summary: "Read an export from a file left by `everkeep import`",
  access: "admin",
  input: z.object({
    transfer,
    app_id: scopeFields.app_id.unwrap().optional().describe("By default, that of the export"),
    project_id: scopeFields.project_id.unwrap().optional(),
  }),
  output: tallySchema,
  reach: () => ({}),

  async run({ transfer, app_id, project_id }, { services }) {
    const path = services.folders.transfer(transfer);
    if (!statOrNull(path)) throw new EverkeepError("NOT_FOUND", `There is no transfer ${transfer}`);
    const { importFrom } = await import("../portability/import.ts");
    return await importFrom(services, path, { appId: app_id, projectId: project_id });
  },
});
