// A cosine means nothing by itself: one model puts related texts at 0.4 and another puts unrelated ones at 0.7. So each
// embedder is shown the same few dozen texts, and a query is measured against those.

import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { inBatches } from "../../support/batches.ts";
import { replaceFile } from "../../support/files.ts";
import { digest } from "../../support/hash.ts";
import { VERSION } from "../../support/version.ts";
import type { Calibration, Embedder, Encoding, Span } from "./encoding.ts";
import { ABOUT_ME, IMPERSONAL, LAST_TIME, SUBJECTS } from "./subjects.ts";
import { addScaled, dot } from "../../support/vectors.ts";

const TEXTS = [ABOUT_ME, LAST_TIME, ...IMPERSONAL, ...SUBJECTS.flat()];
/** So few go to the queries' worker, and start no other. */
const BATCH = 7;
/** How far related texts lie above unrelated ones, as a share of the way to 1: as usual, and the least that is believed. */
const SPREAD = { usual: 0.45, least: 0.15 };
/** A subject counts `e` times less for each such step in closeness below the nearest. */
const SOFTNESS = 0.17;
/** With nothing else to go by, a passage is related to a query from this closeness. */
export const RELATED_CLOSENESS = 0.55;

interface Anchors {
  asked: Float32Array[];
  told: Float32Array[];
  impersonal: Float32Array[];
  aboutMe: Float32Array;
  lastTime: Float32Array;
  scale: Pick<Calibration, "stretch" | "passageFloor" | "subjects">;
}

/** An embedder whose queries come with their calibration. */
export class CalibratedEmbedder implements Embedder {
  readonly id: string;
  readonly isLocal: boolean | undefined;
  #anchors: Promise<Anchors | null> | undefined;

  /**
   * @param relatedCosine Where the user knows it, takes the place of what the model's answers show.
   * @param cache A folder in which those answers are kept for the next process, which a command would wait for.
   */
  constructor(
    private readonly model: Embedder,
    private readonly relatedCosine?: number,
    private readonly cache?: string,
  ) {
    this.id = model.id;
    this.isLocal = model.isLocal;
  }

  get problem(): string | null {
    return this.model.problem;
  }

  get languageProblem(): string | null {
    return this.model.languageProblem ?? null;
  }

  start(): void {
    this.model.start();
  }

  async encodeQuery(text: string): Promise<Encoding> {
    // A provider that is failing gets no more requests than the query's own.
    const underWay = this.model.problem ? undefined : this.#anchorsOnce();
    const encoding = await this.model.encodeQuery(text);
    const anchors = await (underWay ?? this.#anchorsOnce());
    const fits = anchors?.aboutMe.length === encoding.whole.length;
    const calibration = fits ? calibrate(encoding.whole, anchors) : UNCALIBRATED;
    const { relatedCosine } = this;
    if (relatedCosine === undefined) return { ...encoding, calibration };
    const floor = relatedCosine - RELATED_CLOSENESS / calibration.stretch;
    return { ...encoding, calibration: { ...calibration, floor } };
  }

  encodePassages(texts: readonly string[], statements?: Span[][]): ReturnType<Embedder["encodePassages"]> {
    return this.model.encodePassages(texts, statements);
  }

  close(): Promise<void> {
    return this.model.close();
  }

  #anchorsOnce(): Promise<Anchors | null> {
    return this.#anchors ??= (this.cache ? cachedVectors(this.model, this.cache) : anchorVectors(this.model))
      .then((vectors) => vectors && anchorsOf(vectors))
      .catch(() => (this.#anchors = undefined, null));
  }
}

/** Null if the model refuses one of the texts. */
async function anchorVectors(model: Embedder): Promise<Float32Array[] | null> {
  const batches = inBatches(TEXTS, BATCH);
  const encodings = (await Promise.all(batches.map((batch) => model.encodePassages(batch)))).flat();
  return encodings.every(Boolean) ? encodings.map((encoding) => encoding!.vector) : null;
}

/** A cache that cannot be read or written costs only time. */
async function cachedVectors(model: Embedder, folder: string): Promise<Float32Array[] | null> {
  const path = join(folder, `calibration-${digest(JSON.stringify([VERSION, model.id, TEXTS]))}.bin`);
  const kept: Float32Array[] | null = await Deno.readFile(path).then(deserialize).catch(() => null);
  if (kept) return kept;
  const vectors = await anchorVectors(model);
  if (vectors) await replaceFile(path, serialize(vectors)).catch(() => {});
  return vectors;
}

/** Null if the model cannot tell related texts from the rest here, so that the anchors would only mislead. */
function anchorsOf([aboutMe, lastTime, ...rest]: Float32Array[]): Anchors | null {
  const impersonal = rest.splice(0, IMPERSONAL.length);
  const [asked, told] = [0, 1].map((side) => rest.filter((_, at) => at % 2 === side));
  const unrelated = meanAcross(asked, told);
  const spread = mean(asked.map((vector, at) => dot(vector, told[at]))) - unrelated;
  if (!(spread > Math.max(0.01, SPREAD.least * (1 - unrelated)))) return null;

  // It goes to a shard with every query, and shared memory is not copied.
  const subjects = new Float32Array(new SharedArrayBuffer(SUBJECTS.length * aboutMe.byteLength));
  told.forEach((vector, at) => {
    addScaled(addScaled(subjects.subarray(at * vector.length, (at + 1) * vector.length), vector, 0.5), asked[at], 0.5);
  });
  const scale = { stretch: 1 / spread, passageFloor: meanAcross(told, told), subjects };
  return { asked, told, impersonal, aboutMe, lastTime, scale };
}

function calibrate(query: Float32Array, { asked, told, impersonal, aboutMe, lastTime, scale }: Anchors): Calibration {
  const floor = told.map((vector) => dot(query, vector)).sort((a, b) => a - b)[told.length >> 1];
  const closeness = (vector: Float32Array): number => (dot(query, vector) - floor) * scale.stretch;
  const nearness = asked.map(closeness);
  const personal = Math.max(...nearness);
  const weights = nearness.map((each) => Math.exp((each - personal) / SOFTNESS));
  const total = weights.length * mean(weights);
  const bearsOn = new Float32Array(query.length);
  told.forEach((vector, at) => addScaled(bearsOn, vector, weights[at] / total));
  const asks = { aboutMe: closeness(aboutMe), lastTime: closeness(lastTime) };
  return { ...scale, floor, bearsOn, personal, impersonal: Math.max(...impersonal.map(closeness)), asks };
}

/** What is assumed of an embedder that could not be calibrated. */
export const UNCALIBRATED: Calibration = {
  floor: 0.05,
  passageFloor: 0.1,
  stretch: 1 / SPREAD.usual,
  subjects: new Float32Array(0),
  bearsOn: null,
  personal: NaN,
  impersonal: NaN,
  asks: { aboutMe: 0, lastTime: 0 },
};

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The mean cosine between vectors of different subjects. */
function meanAcross(ones: Float32Array[], others: Float32Array[]): number {
  return mean(ones.flatMap((one, at) => others.flatMap((other, otherAt) => at === otherAt ? [] : dot(one, other))));
}
