import { z } from "zod";
import { countDamagedFiles } from "../../store/catalogue/owners.ts";
import { countByStatus } from "../../store/runs/listing.ts";
import { defineOperation } from "../operation.ts";
import { healthOfParts } from "./health_parts.ts";

/** What every caller feels of a part's trouble. Its own reasons name paths, hosts and other people's files. */
const EFFECTS = {
  storage: "The server has trouble with its storage",
  index: "Search by meaning is impaired",
  llm: "The chat model is not working as it should, so episodes, facts and profiles may be late",
  memorize_queue: "The queue is full, so adds may be refused",
} as const;

export const ownHealth = defineOperation({
  method: "GET",
  path: "/health",
  summary: "Say what works and what is waiting, as far as the caller's key reaches",
  access: "read",
  input: z.object({}),
  output: z.object({
    healthy: z.boolean(),
    reasons: z.array(z.string()),
    queued: z.int(),
    running: z.int(),
    dead_letters: z.int(),
  }),
  reach: () => ({ filtered: true }),

  async run(_input, { grant, services }) {
    const { sql } = services.database;
    const parts = await healthOfParts(services);
    const runs = await countByStatus(sql, { grant, isTask: false, statuses: ["queued", "running", "dead_letter"] });
    const count = (status: string): number => runs.find((row) => row.status === status)?.count ?? 0;
    const [dead, damaged] = [count("dead_letter"), await countDamagedFiles(sql, grant)];
    const reasons = [
      ...Object.entries(EFFECTS).filter(([part]) => !parts[part as keyof typeof EFFECTS].healthy)
        .map(([, effect]) => `${effect}. A key to the whole server is told why`),
      ...damaged > 0
        ? [`${damaged} of your markdown files cannot be read whole. A key to the whole server is told which`]
        : [],
      ...dead > 0 ? [`${dead} of your runs gave up. An admin key can retry or dismiss them`] : [],
    ];
    const [queued, running] = [count("queued"), count("running")];
    return { healthy: reasons.length === 0, reasons, queued, running, dead_letters: dead };
  },
});
