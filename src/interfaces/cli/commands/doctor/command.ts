import type { Command } from "commander";
import { clientCommand, type ConnectOptions } from "../../options.ts";
import { counted, plain, report, styled } from "../../output.ts";
import type { Finding } from "./finding.ts";

const MARKS = { ok: ["green", "✓"], note: ["yellow", "!"], problem: ["red", "✗"] } as const;
const CHECK_WIDTH = 13;

export function doctorCommand(): Command {
  return clientCommand("doctor", "check settings, providers and files, and say how to mend them")
    .action(async (options: ConnectOptions) => {
      const { examineAll } = await import("./examination.ts");
      const findings = await examineAll(options);
      const problems = findings.filter(({ status }) => status === "problem").length;
      const conclusion = problems === 0 ? "Everkeep is ready." : `Found ${counted(problems, "problem")}.`;
      report(options, { ok: problems === 0, findings }, () => [...findings.map(line), "", conclusion].join("\n"));
      if (problems > 0) Deno.exitCode = 1;
    });
}

function line({ check, status, detail, remedy }: Finding): string {
  const [colour, mark] = MARKS[status];
  const finding = `${styled(colour, mark)} ${styled("bold", check.padEnd(CHECK_WIDTH))} ${plain(detail)}`;
  return remedy ? `${finding}\n${" ".repeat(CHECK_WIDTH + 3)}${styled("dim", `→ ${plain(remedy)}`)}` : finding;
}
