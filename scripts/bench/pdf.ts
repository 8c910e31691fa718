// Uploads PDFs of 30 and 300 pages as knowledge, each to a new server, and reports time and memory.
// Usage: deno run -A scripts/bench/pdf.ts [PAGES...]. Needs Linux, and chromium to print the PDFs.

import { join } from "node:path";
import { spawnServer, temporaryRoot } from "../../tests/support/process.ts";

const WORDS = "harbour tide cargo crew anchor ledger pilot storm berth engine chart signal winter market bridge".split(
  " ",
);
const TICKS_PER_SECOND = 100;

function pageOf(number: number): string {
  const paragraph = (seed: number): string =>
    Array.from({ length: 70 }, (_, at) => WORDS[(at * at + seed * at + number) % WORDS.length]).join(" ");
  const rows = [1, 2, 3, 4].map((row) => `<tr><td>Berth ${row}<td>${number * row} tonnes`).join("");
  const text = [1, 2, 3, 4, 5].map((seed) => `<p>Entry ${number}.${seed}: ${paragraph(seed)}.`).join("");
  return `<section style="break-after: page"><h2>Chapter ${number}</h2>${text}<table>${rows}</table></section>`;
}

async function printPdf(pages: number): Promise<File> {
  using folder = temporaryRoot();
  const [html, pdf] = [join(folder.path, "log.html"), join(folder.path, "log.pdf")];
  await Deno.writeTextFile(html, Array.from({ length: pages }, (_, at) => pageOf(at + 1)).join(""));
  const offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"];
  const flags = ["--headless", "--no-sandbox", `--user-data-dir=${folder.path}`, "--no-pdf-header-footer", ...offline];
  await new Deno.Command("chromium", { args: [...flags, `--print-to-pdf=${pdf}`, html] }).output();
  return new File([await Deno.readFile(pdf)], "log.pdf");
}

async function upload(url: string, file: File): Promise<number> {
  const body = new FormData();
  body.append("title", "Log");
  body.append("file", file);
  const { data, error } = await (await fetch(`${url}/api/v2/knowledge/documents`, { method: "POST", body })).json();
  if (error) throw new Error(error.message);
  return data.topic_count;
}

function usageOf(pid: number): { cpuSeconds: number; peakMb: number } {
  const stat = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ");
  const peakKb = Number(/VmHWM:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))![1]);
  return { cpuSeconds: (Number(stat[11]) + Number(stat[12])) / TICKS_PER_SECOND, peakMb: Math.round(peakKb / 1024) };
}

async function measure(warmUp: File, file: File): Promise<object> {
  using root = temporaryRoot();
  await using server = await spawnServer(root.path);
  await upload(server.url, warmUp);
  const parser = Number(Deno.readTextFileSync(`/proc/${server.pid}/task/${server.pid}/children`));
  const [before, start] = [usageOf(parser), performance.now()];
  const topics = await upload(server.url, file);
  const after = usageOf(parser);
  return {
    topics,
    "upload s": ((performance.now() - start) / 1000).toFixed(2),
    "parser CPU s": (after.cpuSeconds - before.cpuSeconds).toFixed(2),
    "parser warm MB": before.peakMb,
    "parser peak MB": after.peakMb,
    "server peak MB": usageOf(server.pid).peakMb,
  };
}

const warmUp = await printPdf(1);
const rows = [];
for (const pages of Deno.args.length > 0 ? Deno.args.map(Number) : [30, 300]) {
  rows.push({ pages, ...await measure(warmUp, await printPdf(pages)) });
}
console.table(rows);
