// Results go to stdout; notices and progress go to stderr. A failure is thrown, or sets `Deno.exitCode`.

import { styleText } from "node:util";
import { writeAll } from "../../support/files.ts";

const BAR_WIDTH = 24;
const REDRAW_MS = 80;

type Style = Parameters<typeof styleText>[0];

/** Prints `data` as JSON under `--json`, and otherwise what `render` makes of it. */
export function report<T>({ json }: { json?: boolean }, data: T, render: (data: T) => string): void {
  console.log("%s", json ? JSON.stringify(data, null, 2) : render(data));
}

export function notice(text: string): void {
  console.error("%s", plain(text));
}

export function styled(style: Style, text: string): string {
  return Deno.stdout.isTerminal() && !Deno.noColor ? styleText(style, text, { validateStream: false }) : text;
}

/** Stored text without the control characters that a terminal would obey. */
export function plain(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]/gu, "\ufffd");
}

/** Aligned columns under a heading. Each cell is kept to one line. */
export function table(heading: string[], rows: unknown[][]): string {
  const cells = [heading, ...rows].map((row) => row.map((cell) => plain(String(cell ?? "-")).replace(/\s+/g, " ")));
  const widths = heading.map((_, column) => cells.reduce((width, row) => Math.max(width, row[column].length), 0));
  const [top, ...rest] = cells.map((row) =>
    row.map((cell, column) => cell.padEnd(widths[column])).join("  ").trimEnd()
  );
  return [styled("bold", top), ...rest].join("\n");
}

/** `counted(2, "message")` is "2 messages". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  // The first use of a locale takes 15 ms.
  return `${count < 1000 ? count : count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** A bar on stderr, drawn only on a terminal and wiped when disposed. */
export class Progress {
  #drawnAt = -Infinity;

  constructor(private readonly label: string) {}

  /** Without a `total`, only the count or the `detail` shows. */
  update(done: number, total?: number, detail: string = `${done}${total ? `/${total}` : ""}`): void {
    if (performance.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = performance.now();
    const share = total ? Math.min(done / total, 1) : null;
    const bar = share === null
      ? ""
      : `${"█".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░")} ${Math.floor(100 * share)}%  `;
    draw(`${this.label}  ${bar}${detail}`);
  }

  [Symbol.dispose](): void {
    draw("");
  }
}

function draw(line: string): void {
  // A line that wrapped could not be drawn over, so wrapping is off meanwhile.
  if (Deno.stderr.isTerminal()) writeAll(Deno.stderr, new TextEncoder().encode(`\r\x1b[2K\x1b[?7l${line}\x1b[?7h`));
}
