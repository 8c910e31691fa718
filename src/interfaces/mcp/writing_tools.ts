import { z } from "zod";
import type { Input } from "../../client/mod.ts";
import { withoutRecalledContext } from "../../memory/text.ts";
import { EverkeepError } from "../../support/errors.ts";
import { type Connection, defineTool, type Tool } from "./tool.ts";

type Turn = Pick<Input<"add">["messages"][number], "role" | "tool_calls" | "tool_call_id"> & { content: string };

const stepSchema = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  content: z.string().nullish(),
  tool_calls: z.array(z.object({
    id: z.string(),
    name: z.string(),
    arguments: z.union([z.string(), z.record(z.string(), z.unknown())]).default("{}"),
  })).nullish(),
  tool_call_id: z.string().nullish().describe("Required of a tool's result"),
});

/** Only an id of our own making will do, so that a model cannot forget the user's other conversations by it. */
const session_id = z.string().regex(/^mcp-[\da-f]+$/).optional()
  .describe("Only if an earlier call in this conversation answered with one");

export const WRITING_TOOLS: Tool[] = [
  defineTool({
    name: "add_memory",
    description: "Remember an exchange: a preference, a decision, a plan or a fact that will matter later.",
    effect: "adds",
    input: {
      user_message: z.string().nullish().describe("What the user said, in their own words"),
      assistant_message: z.string().nullish(),
      wait: z.boolean().default(false).describe("Wait for the episode. It is stored and searchable either way"),
      session_id,
    },
    async run({ user_message, assistant_message, wait, session_id }, connection): Promise<string> {
      const turns: Turn[] = [
        ...user_message ? [{ role: "user" as const, content: user_message }] : [],
        ...assistant_message ? [{ role: "assistant" as const, content: assistant_message }] : [],
      ];
      if (turns.every(({ content }) => withoutRecalledContext(content).trim() === "")) {
        throw new EverkeepError("INVALID_INPUT", "Give user_message, assistant_message or both, with something new");
      }
      return `Stored.${await store(turns, connection, session_id, wait)}`;
    },
  }),

  defineTool({
    name: "record_trajectory",
    description: "After a task that took tools, record its steps, so that the next such task can learn from it.",
    effect: "adds",
    input: {
      messages: z.array(stepSchema).min(1).max(500).describe("The request, each call and result, the answer"),
      session_id,
    },
    async run({ messages, session_id }, connection): Promise<string> {
      return `Recorded ${messages.length} messages.${await store(messages.map(turnOf), connection, session_id, false)}`;
    },
  }),

  defineTool({
    name: "forget_session",
    description: "Erase all that this conversation has stored, when the user asks for that.",
    effect: "destroys",
    input: { session_id },
    async run({ session_id }, { client, scope, sessionId, keepsSession, userId }): Promise<string> {
      if (!session_id && !keepsSession) {
        throw new EverkeepError(
          "INVALID_INPUT",
          "Give the session_id that add_memory or record_trajectory answered with",
        );
      }
      const { count } = await client.deleteMemory({ ...scope, user_id: userId, session_id: session_id ?? sessionId });
      return `Forgotten: ${count} records.`;
    },
  }),
];

function turnOf({ content, tool_calls, ...step }: z.output<typeof stepSchema>): Turn {
  const calls = tool_calls?.map(({ id, name, arguments: given }) => ({
    id,
    function: { name, arguments: typeof given === "string" ? given : JSON.stringify(given) },
  }));
  return { ...step, content: content ?? "", tool_calls: calls };
}

/** Returns what the model must know to find the session again. */
async function store(
  turns: Turn[],
  { client, scope, sessionId, keepsSession, userId, assistantId }: Connection,
  namedSession: string | undefined,
  wait: boolean,
): Promise<string> {
  const session = { ...scope, user_id: userId, session_id: namedSession ?? sessionId };
  const messages = turns.map((turn) => ({
    ...turn,
    sender_id: turn.role === "user" ? userId : assistantId,
    timestamp: Date.now(),
  }));
  await client.add({ ...session, messages });
  const flushed = client.flush(session);
  if (wait) await flushed;
  // The messages are safe by now, and if this flush is lost, the idle deadline makes their episode.
  else flushed.catch(() => {});
  return keepsSession ? "" : ` Pass session_id ${session.session_id} in this conversation's later calls.`;
}
