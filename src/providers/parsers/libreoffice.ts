import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { EverkeepError } from "../../support/errors.ts";
import { absent } from "../../support/files.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { type Attachment, unreadable } from "./formats.ts";

/**
 * What each legacy format becomes, and the filter that reads it. Left to guess, LibreOffice would
 * take a damaged file for plain text.
 */
const CONVERSIONS: Record<string, [target: string, filter: string]> = {
  doc: ["docx", "MS Word 97"],
  ppt: ["pptx", "MS PowerPoint 97"],
  xls: ["xlsx", "MS Excel 97"],
  pages: ["docx", "Apple Pages"],
  key: ["pptx", "Apple Keynote"],
  numbers: ["xlsx", "Apple Numbers"],
};

/** No macro runs and no linked file is fetched. */
const PROFILE = `<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting">
<prop oor:name="DisableMacrosExecution"><value>true</value></prop>
<prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop>
</item></oor:items>`;

/** Converts a legacy office file to its modern format. */
export async function modernize(file: Attachment, program: string, timeoutSeconds: number): Promise<Attachment> {
  const [format, filter] = CONVERSIONS[file.format];
  using cleanup = new DisposableStack();
  const folder = cleanup.use(scratchFolder()).path;
  const source = join(folder, `file.${file.format}`);
  await Deno.mkdir(join(folder, "user"));
  await Deno.writeTextFile(join(folder, "user", "registrymodifications.xcu"), PROFILE);
  await Deno.writeFile(source, file.bytes);

  const flags = [`-env:UserInstallation=${pathToFileURL(folder)}`, "--headless", `--infilter=${filter}`];
  // In a group of its own, since the launcher's child would outlive it.
  const child = spawn(program, [...flags, "--convert-to", format, "--outdir", folder, source], {
    stdio: "ignore",
    detached: true,
  });
  const timer = setTimeout(
    () => process.kill(Deno.build.os === "windows" ? child.pid! : -child.pid!, "SIGKILL"),
    timeoutSeconds * 1000,
  );
  cleanup.defer(() => clearTimeout(timer));
  await once(child, "exit").catch((cause) => {
    const remedy = `install it, or save the file as ${format}`;
    throw new EverkeepError("CAPABILITY_UNAVAILABLE", `Reading ${file.format} needs LibreOffice; ${remedy}`, { cause });
  });

  const bytes = await Deno.readFile(join(folder, `file.${format}`)).catch(absent);
  if (bytes) return { ...file, bytes, format };
  const cause = child.signalCode
    ? `takes over ${timeoutSeconds} s to convert`
    : `is damaged, encrypted or not ${file.format}`;
  throw unreadable(`The file ${cause}; save it as ${format}, without a password`);
}
