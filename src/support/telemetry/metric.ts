// Prometheus's text format. Its client library adds 40 ms to every start and 8 MB, and writes `le="1"` for 1.0.

type Labels = Record<string, string | number>;

export type Sample = [labels: Labels, value: number];

function line(name: string, labels: Labels, value: number): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(String(text))}"`);
  return `${name}${pairs.length > 0 ? `{${pairs.join()}}` : ""} ${value}\n`;
}

function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
}

function heading(name: string, type: string, help: string): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;
}

/** A metric whose values are read at the time of the scrape. */
export function reading(name: string, help: string, samples: number | Sample[]): string {
  const all: Sample[] = typeof samples === "number" ? [[{}, samples]] : samples;
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return heading(name, type, help) + all.map(([labels, value]) => line(name, labels, value)).join("");
}

export class Counter {
  readonly #samples = new Map<string, Sample>();

  constructor(private readonly name: string, private readonly help: string) {}

  add(labels: Labels, amount = 1): void {
    this.#samples.getOrInsertComputed(Object.values(labels).join("\0"), () => [labels, 0])[1] += amount;
  }

  toString(): string {
    return reading(this.name, this.help, [...this.#samples.values()]);
  }
}

export class Histogram {
  readonly #series = new Map<string, { labels: Labels; counts: number[]; sum: number }>();
  readonly #bounds: number[];

  constructor(private readonly name: string, private readonly help: string, bounds: number[]) {
    this.#bounds = [...bounds, Infinity];
  }

  observe(labels: Labels, value: number): void {
    const series = this.#series.getOrInsertComputed(
      Object.values(labels).join("\0"),
      () => ({ labels, counts: this.#bounds.map(() => 0), sum: 0 }),
    );
    series.counts[this.#bounds.findIndex((bound) => value <= bound)]++;
    series.sum += value;
  }

  toString(): string {
    const { name } = this;
    let text = heading(name, "histogram", this.help);
    for (const { labels, counts, sum } of this.#series.values()) {
      let count = 0;
      for (const [at, bound] of this.#bounds.entries()) {
        text += line(`${name}_bucket`, { ...labels, le: boundLabel(bound) }, count += counts[at]);
      }
      text += line(`${name}_sum`, labels, sum) + line(`${name}_count`, labels, count);
    }
    return text;
  }
}

/** As EverOS writes them, so that a dashboard which asks for `le="1.0"` finds it. */
function boundLabel(bound: number): string {
  return bound === Infinity ? "+Inf" : Number.isInteger(bound) ? bound.toFixed(1) : String(bound);
}
