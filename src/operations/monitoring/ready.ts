import { z } from "zod";
import { storageProblem } from "../../store/root/storage_check.ts";
import { unavailable } from "../../support/errors.ts";
import { defineOperation } from "../operation.ts";

export const ready = defineOperation({
  method: "GET",
  path: "/ready",
  unprefixed: true,
  bare: true,
  summary: "Tell a load balancer whether this node can serve: 503 while it cannot store memory",
  access: "public",
  input: z.object({}),
  output: z.object({ status: z.literal("ready") }),
  reach: () => ({}),

  async run(_input, { services }) {
    // Anybody may ask, and the problem names paths.
    if (await storageProblem(services)) throw unavailable("This node cannot store memory; /health says why");
    return { status: "ready" as const };
  },
});
