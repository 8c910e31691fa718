// Adding, finding and erasing.

import { stdin } from "node:process";
import { text as readAll } from "node:stream/consumers";
import { type Command, Option } from "commander";
import type { Client, Input, Output } from "../../../client/mod.ts";
import { opening } from "../../../memory/text.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { randomHex } from "../../../support/hash.ts";
import { connect, finishRuns } from "../connect.ts";
import {
  assistantIdOf,
  instantOption,
  ownerOf,
  type OwnerOptions,
  positiveInteger,
  scopeOf,
  userOf,
  withOwner,
} from "../options.ts";
import { counted, notice, plain, Progress, report, styled } from "../output.ts";

const LINE_LENGTH = 240;

interface AddOptions extends OwnerOptions {
  session?: string;
  role: "user" | "assistant";
  at?: number;
  flush: boolean;
}

interface SearchOptions extends OwnerOptions {
  method?: Input<"search">["method"];
  topK?: number;
  session?: string;
  maxTokens?: number;
  asOf?: string;
}

interface ForgetOptions extends OwnerOptions {
  session?: string;
  yes?: boolean;
}

type Erasure = Output<"deleteMemory"> | Output<"deleteByIds">;

export const COMMANDS = { add: addCommand, search: searchCommand, recall: recallCommand, forget: forgetCommand };

function addCommand(command: Command): void {
  withOwner(command)
    .argument("[text...]", "what was said (default: standard input)")
    .option("--session <id>", "the conversation that it belongs to (default: a new one)")
    .addOption(new Option("--role <role>", "who said it").choices(["user", "assistant"]).default("user"))
    .option("--at <time>", "when, in ISO 8601 (default: now)", instantOption)
    .option("--no-flush", "leave the session open for more; it is searchable all the same")
    .action(async (words: string[], options: AddOptions) => {
      const { role, at: timestamp = Date.now() } = options;
      const content = (words.length > 0 || stdin.isTTY ? words.join(" ") : await readAll(stdin)).trim();
      if (!content) {
        throw new EverkeepError("INVALID_INPUT", 'There is nothing to add; try: everkeep add "I live in Porto"');
      }
      const [user_id, session_id] = [userOf(options), options.session ?? `cli-${randomHex(12)}`];
      const session = { ...scopeOf(options), user_id, session_id };
      const messages = [{ role, timestamp, content }];

      await using client = connect(options);
      const added = await client.add({ ...session, agent_id: assistantIdOf(options), messages });
      const { status } = options.flush ? await client.flush(session) : added;
      const done = { session_id, user_id, status };
      report(options, done, () => `Remembered for ${done.user_id}, in session ${done.session_id}.`);
      await finishRuns(client);
    });
}

function withQuery(command: Command): Command {
  return withOwner(command).argument("<query...>")
    .addOption(new Option("--agent <id>", "an agent's cases and skills instead").conflicts("user"))
    .option("--session <id>", "only from this session")
    .option("--top-k <n>", "at most this many (default: all that are related)", positiveInteger);
}

function asked(words: string[], options: SearchOptions): Input<"search"> & Input<"recall"> {
  const filters = options.session ? { session_id: options.session } : undefined;
  return { ...ownerOf(options), query: words.join(" "), top_k: options.topK, filters };
}

function searchCommand(command: Command): void {
  withQuery(command)
    .option("--method <method>", "keyword, vector, hybrid, agentic or llm_multiround (default: hybrid)")
    .action(async (words: string[], options: SearchOptions) => {
      await using client = connect(options, { embeds: options.method !== "keyword" });
      const found = await client.search({ ...asked(words, options), method: options.method });
      report(options, found, () => results(found).join("\n\n") || nothingFor(options));
      if (!options.json) found.notices.forEach(notice);
    });
}

function recallCommand(command: Command): void {
  withQuery(command)
    .option("--max-tokens <n>", "the budget (default: 2000)", positiveInteger)
    .option("--as-of <time>", "what held then, in ISO 8601")
    .action(async (words: string[], options: SearchOptions) => {
      await using client = connect(options, { embeds: true });
      const found = await client.recall({
        ...asked(words, options),
        max_tokens: options.maxTokens,
        as_of: options.asOf,
      });
      // Standard output may be going into a prompt, so it holds the context or nothing.
      if (options.json || found.context) report(options, found, ({ context }) => plain(context));
      else notice(nothingFor(options));
      if (!options.json) found.notices.forEach(notice);
    });
}

function nothingFor(options: SearchOptions): string {
  const { user_id, agent_id } = ownerOf(options);
  return plain(`Nothing found for ${user_id ?? agent_id}.`);
}

function results({ episodes, agent_cases, agent_skills }: Output<"search">): string[] {
  return [
    ...episodes.map(({ score, timestamp, subject, id, excerpt, atomic_facts }) =>
      result(score, `${timestamp.slice(0, 10)}  ${subject}`, id, [
        excerpt,
        ...atomic_facts.filter(({ content }) => content !== excerpt).map(({ content }) => `• ${content}`),
      ])
    ),
    ...agent_skills.map(({ score, name, id, description }) => result(score, `Skill: ${name}`, id, [description])),
    ...agent_cases.map(({ score, task_intent, id, approach }) => result(score, `Case: ${task_intent}`, id, [approach])),
  ];
}

function result(score: number, title: string, id: string, lines: string[]): string {
  const shown = (text: string): string => plain(opening(text, LINE_LENGTH));
  const heading = `${styled("green", score.toFixed(2))}  ${styled("bold", shown(title))}`;
  return [heading, ...lines.map(shown), styled("dim", plain(id))].join("\n      ");
}

function forgetCommand(command: Command): void {
  withOwner(command)
    .argument("[ids...]", "episodes and facts, as `search` shows them")
    .option("--session <id>", "erase this session; with --user, only their copy")
    .addOption(new Option("--agent <id>", "erase this agent's cases and skills").conflicts("user"))
    .option("-y, --yes", "do not ask before erasing all that an owner has")
    .action(async (ids: string[], options: ForgetOptions) => {
      if (ids.length === 0) confirmTarget(options);
      else if (options.session) throw new EverkeepError("INVALID_INPUT", "Give ids or --session, not both");
      await using client = connect(options);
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
