import { z } from "zod";
import { EVENTS } from "../../memory/events.ts";
import { defineOperation } from "../operation.ts";

const MAX_PAYLOAD_LENGTH = 65_536;

export const emitEvent = defineOperation({
  method: "POST",
  path: "/ome/events",
  summary: "Emit an event of your own, which fires the strategies and wakes the runs that wait for it",
  access: "admin",
  input: z.object({
    name: z.string().regex(/^[\w.:/-]{1,128}$/)
      .refine((name) => !EVENTS.some((event) => event.name === name), "Value error, only the server emits that event"),
    payload: z.record(z.string(), z.unknown()).default({})
      .refine((payload) => JSON.stringify(payload).length <= MAX_PAYLOAD_LENGTH, "Value error, it is over 64 KiB"),
  }),
  output: z.object({ name: z.string() }),
  reach: () => ({}),

  async run({ name, payload }, { services: { database, scheduler } }) {
    await database.write((tx) => scheduler.emit(tx, { name }, payload));
    return { name };
  },
});
