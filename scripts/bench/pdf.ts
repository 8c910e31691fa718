// Uploads PDFs of 30 and 300 pages as knowledge, each to a new server, and reports time and memory.
// Usage: deno run -A scripts/bench/pdf.ts [PAGES...]. Needs Linux, and chromium to print the PDFs.

import { temporaryRoot } from "../../tests/support/process.ts";
import { childrenOf, usageOf } from "./support/measures.ts";
import { printPdf } from "./support/print_pdf.ts";
import { serve } from "./support/servers.ts";

async function measure(warmUp: File, file: File): Promise<object> {
  using root = temporaryRoot();
  await using server = await serve(root.path);
  await server.client.uploadDocument({ title: "Log", file: warmUp });
  const [parser] = childrenOf(server.pid);
  const [before, start] = [usageOf(parser), performance.now()];
  const { topic_count: topics } = await server.client.uploadDocument({ title: "Log", file });
  const after = usageOf(parser);
  return {
    topics,
    "upload s": ((performance.now() - start) / 1000).toFixed(2),
    "parser CPU s": ((after.cpuMs - before.cpuMs) / 1000).toFixed(2),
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
