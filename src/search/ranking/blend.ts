// Turns signals into one score: a weighted sum, plus a few bounded units that let signals depend on each other.

export interface SignalWeights {
  /** A signal is taken as its distance from `centre`, times `scale`. One with nothing to say is at its centre. */
  centre: number;
  scale: number;
  direct: number;
  /** Its weight in each unit. */
  units: number[];
}

export interface BlendWeights {
  signals: Record<string, SignalWeights>;
  units: { bias: number; weight: number }[];
}

export function squash(input: number): number {
  return input / Math.sqrt(1 + input * input);
}

export class Blend {
  readonly names: string[];
  readonly #signals: SignalWeights[];
  readonly #units: BlendWeights["units"];
  /** For each unit and then for the direct sum, a weight for each signal. */
  readonly #matrix: Float32Array;

  constructor({ signals, units }: BlendWeights) {
    this.names = Object.keys(signals);
    this.#signals = Object.values(signals);
    this.#units = units;
    this.#matrix = new Float32Array([
      ...units.flatMap((_, unit) => this.#signals.map((signal) => signal.units[unit])),
      ...this.#signals.map(({ direct }) => direct),
    ]);
  }

  /** The score of each candidate, given the values that `measure` returns. An ordinary candidate scores 0. */
  score(values: Float32Array): Float32Array {
    const scores = new Float32Array(values.length / this.names.length);
    const inputs = new Float32Array(this.names.length);
    const units = this.#units;
    const atRest = units.reduce((sum, { bias, weight }) => sum + weight * squash(bias), 0);
    for (let candidate = 0; candidate < scores.length; candidate++) {
      this.#read(values, candidate, inputs);
      let score = this.#sum(units.length, inputs) - atRest;
      for (let unit = 0; unit < units.length; unit++) {
        score += units[unit].weight * squash(units[unit].bias + this.#sum(unit, inputs));
      }
      scores[candidate] = score;
    }
    return scores;
  }

  /** Each signal's part in a candidate's score. A unit's output is shared out as its input was made up. */
  shares(values: Float32Array, candidate: number): [string, number][] {
    const inputs = new Float32Array(this.names.length);
    this.#read(values, candidate, inputs);
    const slopes = this.#units.map(({ bias, weight }, unit) => {
      const sum = this.#sum(unit, inputs);
      return weight * (squash(bias + sum) - squash(bias)) / (sum || 1);
    });
    return this.#signals.map(({ direct, units }, at) => [
      this.names[at],
      inputs[at] * units.reduce((total, weight, unit) => total + weight * slopes[unit], direct),
    ]);
  }

  #read(values: Float32Array, candidate: number, inputs: Float32Array): void {
    const count = values.length / inputs.length;
    for (let at = 0; at < inputs.length; at++) {
      const { centre, scale } = this.#signals[at];
      inputs[at] = (values[at * count + candidate] - centre) * scale || 0;
    }
  }

  #sum(unit: number, inputs: Float32Array): number {
    const matrix = this.#matrix;
    const start = unit * inputs.length;
    let even = 0, odd = 0, at = 0;
    for (let from = start, last = inputs.length - 1; at < last; at = at + 2 | 0, from = from + 2 | 0) {
      even += matrix[from] * inputs[at];
      odd += matrix[from + 1 | 0] * inputs[at + 1 | 0];
    }
    return even + odd + (at < inputs.length ? matrix[start + at] * inputs[at] : 0);
  }
}
