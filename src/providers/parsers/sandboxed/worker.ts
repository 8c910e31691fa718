import process from "node:process";
import { workerData } from "node:worker_threads";
import { EverkeepError } from "../../../support/errors.ts";
import { channelOf, connect } from "../../../support/rpc.ts";
import { FORMATS, unreadable } from "../formats.ts";
import type { Job, Parsed, ParserCalls } from "../job.ts";

const calls: ParserCalls = {
  parse: (job) =>
    parse(job).catch((error) => {
      // An engine that has trapped cannot be trusted with the next file, so the process ends.
      if ((error?.suppressed ?? error) instanceof WebAssembly.RuntimeError) process.exit(1);
      // A library's own message may quote the file, so it is not passed on.
      const damaged = `The file is damaged or is not ${job.file.format}; check its extension, or save it again`;
      throw unreadable(error instanceof EverkeepError ? error.message : damaged);
    }),
  residentBytes: () => Deno.memoryUsage().rss,
};

connect(calls, channelOf(workerData.port));

/** Each reader's libraries are loaded when it is first needed. */
async function parse(job: Job): Promise<Parsed> {
  switch (FORMATS[job.file.format][0]) {
    case "plain":
      return { text: (await import("./text.ts")).decodeText(job.file) };
    case "pdf":
      return await (await import("./pdf/mod.ts")).readPdf(job);
    case "html":
      return { text: await (await import("./html.ts")).readPage(job) };
    case "svg":
      return { text: (await import("./html.ts")).readDrawing(job) };
    case "email":
      return await (await import("./email.ts")).readEmail(job);
    case "outlook":
      return await (await import("./email.ts")).readOutlookItem(job);
    case "picture":
      return await (await import("./ocr.ts")).readPicture(job);
    default:
      return await (await import("./office.ts")).readOffice(job);
  }
}
