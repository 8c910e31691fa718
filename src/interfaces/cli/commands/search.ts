import { type Command, Option } from "commander";
import type { Input, Output } from "../../../client/mod.ts";
import { opening } from "../../../memory/text.ts";
import { connect } from "../connect.ts";
import { ownerCommand, ownerOf, type OwnerOptions, positiveInteger } from "../options.ts";
import { notice, plain, report, styled } from "../output.ts";

const LINE_LENGTH = 240;

interface SearchOptions extends OwnerOptions {
  method?: Input<"search">["method"];
  topK?: number;
  session?: string;
  maxTokens?: number;
  asOf?: string;
}

function queryCommand(name: string, description: string): Command {
  return ownerCommand(name, description).argument("<query...>")
    .addOption(new Option("--agent <id>", "an agent's cases and skills instead").conflicts("user"))
    .option("--session <id>", "only from this session")
    .option("--top-k <n>", "at most this many (default: all that are related)", positiveInteger);
}

function asked(words: string[], options: SearchOptions): Input<"search"> & Input<"recall"> {
  const filters = options.session ? { session_id: options.session } : undefined;
  return { ...ownerOf(options), query: words.join(" "), top_k: options.topK, filters };
}

export function searchCommand(): Command {
  return queryCommand("search", "find memories, best first, with their ids")
    .option("--method <method>", "keyword, vector, hybrid or agentic (default: hybrid)")
    .action(async (words: string[], options: SearchOptions) => {
      await using client = await connect(options);
      const found = await client.search({ ...asked(words, options), method: options.method });
      report(options, found, () => results(found).join("\n\n") || nothingFor(options));
      if (!options.json) found.notices.forEach(notice);
    });
}

export function recallCommand(): Command {
  return queryCommand("recall", "print context that is ready for a prompt")
    .option("--max-tokens <n>", "the budget (default: 2000)", positiveInteger)
    .option("--as-of <time>", "what held then, in ISO 8601")
    .action(async (words: string[], options: SearchOptions) => {
      await using client = await connect(options);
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
