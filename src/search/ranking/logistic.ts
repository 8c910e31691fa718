/** Named measurements, of which a logistic model makes a probability. */
export type Signs = Record<string, number>;

export interface Logistic {
  bias: number;
  weights: Record<string, number>;
}

export function probability({ bias, weights }: Logistic, signs: Signs): number {
  let logit = bias;
  for (const name in weights) logit += weights[name] * signs[name];
  return 1 / (1 + Math.exp(-logit));
}
