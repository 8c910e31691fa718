import { type Command, Option } from "commander";
import type { Client, Output } from "../../../client/mod.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { connect } from "../connect.ts";
import { ownerCommand, type OwnerOptions, scopeOf } from "../options.ts";
import { counted, plain, report } from "../output.ts";
import { Progress } from "../progress.ts";

interface ForgetOptions extends OwnerOptions {
  session?: string;
  yes?: boolean;
}

type Erasure = Output<"deleteMemory"> | Output<"deleteByIds">;

export function forgetCommand(): Command {
  return ownerCommand("forget", "erase memories by id, a session, or all that --user or --agent has")
    .argument("[ids...]", "episodes and facts, as `search` shows them")
    .option("--session <id>", "erase this session; with --user, only their copy")
    .addOption(new Option("--agent <id>", "erase this agent's cases and skills").conflicts("user"))
    .option("-y, --yes", "do not ask before erasing all that an owner has")
    .action(async (ids: string[], options: ForgetOptions) => {
      if (ids.length === 0) confirmTarget(options);
      else if (options.session) throw new EverkeepError("INVALID_INPUT", "Give ids or --session, not both");
      await using client = await connect(options);
      // The user is never taken from the environment here: erasing somebody takes naming them.
      const target = {
        ...scopeOf(options),
        user_id: options.user,
        agent_id: options.agent,
        session_id: options.session,
      };
      const erasures = ids.length > 0 ? await forgetIds(client, ids, options) : [await client.deleteMemory(target)];
      await awaitErasures(client, erasures);
      const count = erasures.reduce((sum, erasure) => sum + erasure.count, 0);
      const messages = erasures.reduce((sum, erasure) => sum + (erasure.counts.messages ?? 0), 0);
      const bases = erasures.reduce((sum, erasure) => sum + (erasure.counts.knowledge_bases ?? 0), 0);
      const besides = bases > 0 ? `, with ${counted(bases, "knowledge base")}` : "";
      const erased = `Erased ${counted(count, "memory", "memories")} and ${counted(messages, "message")}${besides}.`;
      report(options, { count, messages }, () => count + messages + bases > 0 ? erased : "Nothing matched.");
      if (count === 0 && ids.length > 0) Deno.exitCode = 1;
    });
}

function confirmTarget({ user, agent, session, yes }: ForgetOptions): void {
  const owner = user ?? agent;
  if (!owner && !session) {
    throw new EverkeepError("INVALID_INPUT", "Say what to forget: ids, --session, --user or --agent");
  }
  if (session || yes || !Deno.stdin.isTerminal() || confirm(plain(`Erase all that ${owner} has, for good?`))) return;
  throw new EverkeepError("BAD_REQUEST", "Nothing was erased");
}

async function forgetIds(client: Client, ids: string[], options: ForgetOptions): Promise<Erasure[]> {
  const byType = Map.groupBy(ids, (id) => /_af_[\d_]+$/.test(id) ? "atomic_fact" as const : "episode" as const);
  const erasures: Erasure[] = [];
  for (const [memory_type, memory_ids] of byType) {
    erasures.push(await client.deleteByIds({ ...scopeOf(options), memory_type, memory_ids }));
  }
  return erasures;
}

/** They are hidden at once; this waits until they have left the disk. */
async function awaitErasures(client: Client, erasures: Erasure[]): Promise<void> {
  using bar = new Progress("Erasing");
  for (const [done, { task_id }] of erasures.entries()) {
    bar.update(done, erasures.length);
    const task = await client.waitForTask(task_id);
    if (task.status === "failed") {
      throw new EverkeepError("STORAGE_UNAVAILABLE", `It is hidden, but not yet off the disk: ${task.error}`);
    }
  }
}
