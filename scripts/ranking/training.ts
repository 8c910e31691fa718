// Fits a blend, in which each piece of evidence should outscore the other candidates, and the logistic models.

import { type BlendWeights, squash } from "../../src/search/ranking/blend.ts";
import type { Logistic } from "../../src/search/ranking/logistic.ts";
import type { Case } from "./decisions.ts";

/** Several small blends from different starts are averaged, which is steadier than one larger one. */
const MEMBERS = 3;
const UNITS = 8;
const STEPS = 400;
const BATCH = 96;
const RATE = 0.06;
const DECAY = { direct: 0.02, units: 0.004 };
/** Each example is learnt without this share of the signals, so that no answer rests on a few. */
const DROPOUT = 0.05;
/** Being behind a few others costs little, since ten are returned. */
const SLACK = 6;
const LOGISTIC = { rounds: 40, ridge: 3 };

export interface Example {
  /** As `measure` returns them. */
  values: Float32Array;
  /** What the rules add to each candidate's score. */
  ruled: number[];
  isEvidence: boolean[];
  /** How many pieces of evidence there are, among the candidates or not. */
  pieces: number;
  /** How often it is drawn. */
  weight: number;
}

export function fitBlend(names: string[], all: Example[], seed: number): BlendWeights {
  const scales = names.map((_, signal) => scaleOf(all, signal));
  const examples = all.filter(({ isEvidence }) => isEvidence.includes(true) && isEvidence.includes(false)).map(
    (example) => {
      const count = example.isEvidence.length;
      const values = example.values.map((_, at) => {
        const signal = at % names.length;
        return (example.values[signal * count + Math.floor(at / names.length)] - scales[signal].centre) *
            scales[signal].scale || 0;
      });
      return { ...example, values };
    },
  );
  const members = Array.from(
    { length: MEMBERS },
    (_, at) => new Member(names.length, seed * MEMBERS + at).train(examples),
  );
  return {
    units: members.flatMap(({ biases, outputs }) =>
      [...biases.values].map((bias, unit) => ({ bias: round(bias), weight: round(outputs.values[unit] / MEMBERS) }))
    ),
    signals: Object.fromEntries(names.map((name, signal) => [name, {
      centre: round(scales[signal].centre),
      scale: round(scales[signal].scale),
      direct: round(members.reduce((sum, { direct }) => sum + direct.values[signal], 0) / MEMBERS),
      units: members.flatMap(({ units }) => units.map(({ values }) => round(values[signal]))),
    }])),
  };
}

/** The constant keeps a signal that is seldom on from being blown up. */
function scaleOf(examples: Example[], signal: number): { centre: number; scale: number } {
  let count = 0, sum = 0, squares = 0;
  for (const { values, isEvidence: { length } } of examples) {
    for (const value of values.subarray(signal * length, (signal + 1) * length)) {
      if (Number.isNaN(value)) continue;
      count++;
      sum += value;
      squares += value * value;
    }
  }
  const centre = sum / count;
  return { centre, scale: 1 / (Math.sqrt(Math.max(0, squares / count - centre * centre)) + 0.2) };
}

/** Weights that follow their gradient by Adam. */
class Weights {
  readonly values: Float32Array;
  readonly gradient: Float32Array;
  readonly #mean: Float32Array;
  readonly #square: Float32Array;

  constructor(length: number, private readonly decay: number, initial = (): number => 0) {
    this.values = Float32Array.from({ length }, initial);
    [this.gradient, this.#mean, this.#square] = [0, 0, 0].map(() => new Float32Array(length));
  }

  dot(inputs: Float32Array, start: number): number {
    const { values } = this;
    let sum = 0;
    for (let at = 0; at < values.length; at++) sum += values[at] * inputs[start + at];
    return sum;
  }

  blame(inputs: Float32Array, start: number, slope: number): void {
    const { gradient } = this;
    for (let at = 0; at < gradient.length; at++) gradient[at] += slope * inputs[start + at];
  }

  step(step: number, batchWeight: number): void {
    this.values.forEach((value, at) => {
      const slope = this.gradient[at] / batchWeight + this.decay * value;
      const mean = (this.#mean[at] += 0.1 * (slope - this.#mean[at])) / (1 - 0.9 ** step);
      const square = (this.#square[at] += 0.01 * (slope * slope - this.#square[at])) / (1 - 0.99 ** step);
      this.values[at] -= RATE * (1 - step / STEPS) * mean / (Math.sqrt(square) + 1e-8);
    });
    this.gradient.fill(0);
  }
}

class Member {
  readonly direct: Weights;
  readonly units: Weights[];
  readonly biases = new Weights(UNITS, 0);
  readonly outputs: Weights;

  constructor(private readonly width: number, private seed: number) {
    const small = (): number => 0.35 * (this.#random() - 0.5);
    this.direct = new Weights(width, DECAY.direct);
    this.units = Array.from({ length: UNITS }, () => new Weights(width, DECAY.units, small));
    this.outputs = new Weights(UNITS, DECAY.units, small);
  }

  /** The examples' values are scaled, and laid out candidate by candidate. */
  train(examples: Example[]): this {
    const lots = examples.flatMap((example) => Array<Example>(example.weight).fill(example));
    for (let step = 1; step <= STEPS; step++) {
      let batchWeight = 0;
      for (let drawn = 0; drawn < BATCH; drawn++) {
        batchWeight += this.#learn(lots[Math.floor(this.#random() * lots.length)]);
      }
      for (const weights of [this.direct, this.biases, this.outputs, ...this.units]) weights.step(step, batchWeight);
    }
    return this;
  }

  /** Adds one example's gradient, and returns its weight. */
  #learn({ values: all, ruled, isEvidence, pieces }: Example): number {
    const { width, direct, units, biases, outputs } = this;
    const weight = 1 / pieces;
    const kept = Float32Array.from({ length: width }, () => this.#random() < DROPOUT ? 0 : 1 / (1 - DROPOUT));
    const values = all.slice();
    for (let start = 0; start < values.length; start += width) {
      for (let at = 0; at < width; at++) values[start + at] *= kept[at];
    }
    const levels = new Float32Array(isEvidence.length * UNITS);
    const odds = isEvidence.map((_, candidate) => {
      for (let unit = 0; unit < UNITS; unit++) {
        levels[candidate * UNITS + unit] = squash(biases.values[unit] + units[unit].dot(values, candidate * width));
      }
      return Math.exp(
        ruled[candidate] + direct.dot(values, candidate * width) + outputs.dot(levels, candidate * UNITS),
      );
    });
    // The loss of a piece of evidence is log(1 + rivals / (SLACK * its odds)).
    const rivals = odds.reduce((sum, own, at) => isEvidence[at] ? sum : sum + own, 0);
    const pulls = odds.map((own, at) => isEvidence[at] ? weight * rivals / (rivals + SLACK * own) : 0);
    const pull = pulls.reduce((sum, each) => sum + each);
    odds.forEach((own, candidate) => {
      const slope = isEvidence[candidate] ? -pulls[candidate] : pull * own / rivals;
      if (Math.abs(slope) < 1e-4) return;
      direct.blame(values, candidate * width, slope);
      outputs.blame(levels, candidate * UNITS, slope);
      for (let unit = 0; unit < UNITS; unit++) {
        const flatness = 1 - levels[candidate * UNITS + unit] ** 2;
        const inner = slope * outputs.values[unit] * flatness * Math.sqrt(flatness);
        biases.gradient[unit] += inner;
        units[unit].blame(values, candidate * width, inner);
      }
    });
    return weight * isEvidence.filter(Boolean).length;
  }

  #random(): number {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return this.seed / 2 ** 32;
  }
}

/** Ridge logistic regression, by Newton steps on one weight at a time. */
export function fitLogistic(cases: Case[]): Logistic {
  const names = Object.keys(cases[0].signs);
  const total = cases.reduce((sum, { weight }) => sum + weight, 0);
  const means = names.map((name) => cases.reduce((sum, { signs, weight }) => sum + weight * signs[name], 0) / total);
  // The last column is the bias's.
  const columns = [...names.map((name, at) => cases.map(({ signs }) => signs[name] - means[at])), cases.map(() => 1)];
  const weights = columns.map(() => 0);
  const logits = new Float64Array(cases.length);
  for (let pass = 0; pass < LOGISTIC.rounds; pass++) {
    columns.forEach((column, at) => {
      const ridge = at < names.length ? LOGISTIC.ridge : 0;
      let slope = ridge * weights[at], curve = ridge;
      cases.forEach(({ isTrue, weight }, row) => {
        const chance = 1 / (1 + Math.exp(-logits[row]));
        slope += weight * (chance - Number(isTrue)) * column[row];
        curve += weight * chance * (1 - chance) * column[row] ** 2;
      });
      const step = Math.max(-1, Math.min(1, slope / curve));
      weights[at] -= step;
      column.forEach((value, row) => logits[row] -= step * value);
    });
  }
  return {
    bias: round(means.reduce((bias, mean, at) => bias - mean * weights[at], weights.at(-1)!)),
    weights: Object.fromEntries(names.map((name, at) => [name, round(weights[at])])),
  };
}

function round(value: number): number {
  return Number(value.toFixed(3));
}
