import { z } from "zod";
import { pairingPath } from "../../store/postgres/pairing.ts";
import { unavailable } from "../../support/errors.ts";
import { defineOperation } from "../operation.ts";

export const ready = defineOperation({
  method: "GET",
  path: "/ready",
  unprefixed: true,
  bare: true,
  summary: "Tell a load balancer whether this node can serve: 503 while its database or volume is away",
  access: "public",
  input: z.object({}),
  output: z.object({ status: z.literal("ready") }),
  reach: () => ({}),

  async run(_input, { services: { database, folders } }) {
    await database.sql.selectFrom("properties").select("name").limit(1).execute();
    await Deno.stat(database.shared ? pairingPath(folders) : folders.root).catch((cause) => {
      throw unavailable("The root folder cannot be read", cause);
    });
    return { status: "ready" as const };
  },
});
