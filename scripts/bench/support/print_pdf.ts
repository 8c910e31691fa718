import { join } from "node:path";
import { temporaryRoot } from "../../../tests/support/process.ts";
import { sentence } from "./invented.ts";

function pageOf(number: number): string {
  const text = Array.from({ length: 15 }, (_, at) => `<p>${sentence(15 * number + at)}`).join("");
  const rows = [1, 2, 3, 4].map((row) => `<tr><td>Berth ${row}<td>${number * row} tonnes`).join("");
  return `<section style="break-after: page"><h2>Chapter ${number}</h2>${text}<table>${rows}</table></section>`;
}

/** A PDF of text and tables, as chromium prints it. */
export async function printPdf(pages: number): Promise<File> {
  using folder = temporaryRoot();
  const [html, pdf] = [join(folder.path, "log.html"), join(folder.path, "log.pdf")];
  await Deno.writeTextFile(html, Array.from({ length: pages }, (_, at) => pageOf(at + 1)).join(""));
  const offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"];
  const flags = ["--headless", "--no-sandbox", `--user-data-dir=${folder.path}`, "--no-pdf-header-footer", ...offline];
  await new Deno.Command("chromium", { args: [...flags, `--print-to-pdf=${pdf}`, html] }).output();
  return new File([await Deno.readFile(pdf)], "log.pdf");
}
