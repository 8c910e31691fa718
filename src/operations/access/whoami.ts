import { z } from "zod";
import { defineOperation, withinGrant } from "../operation.ts";

const limit = z.string().nullable().describe("Null unless the key is limited to one");

export const whoami = defineOperation({
  summary: "Name the caller's key, and say what it reaches",
  access: "read",
  input: z.object({}),
  output: z.object({
    key: z.object({ id: z.string(), name: z.string(), requests_per_minute: z.number().nullable() }).nullable()
      .describe("Null on a server without keys"),
    access: z.enum(["public", "read", "write", "admin"]),
    app_id: limit,
    project_id: limit,
    user_id: limit,
    agent_id: limit,
    timezone: z.string().describe("That of the times in answers"),
  }),
  reach: withinGrant,

  run(_input, { grant, services: { keyring, settings } }) {
    const [key, { access, scope, owner }] = [keyring.keyOf(grant), grant];
    return Promise.resolve({
      key: key ? { id: key.id, name: key.name, requests_per_minute: key.requestsPerMinute } : null,
      access,
      app_id: scope?.appId ?? null,
      project_id: scope?.projectId ?? null,
      user_id: owner?.track === "user" ? owner.id : null,
      agent_id: owner?.track === "agent" ? owner.id : null,
      timezone: settings.memory.timezone,
    });
  },
});
