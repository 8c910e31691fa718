import { writeAll } from "../../support/files.ts";

const BAR_WIDTH = 24;
const REDRAW_MS = 80;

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
