import type { z } from "zod";
import { OPERATIONS } from "../operations/mod.ts";

type Operations = typeof OPERATIONS;

export type Api = {
  [Name in keyof Operations]: {
    input: z.input<Operations[Name]["input"]>;
    output: z.output<Operations[Name]["output"]>;
  };
};

export const ROUTES = Object.fromEntries(
  Object.entries(OPERATIONS).map((
    [name, { method, path, unprefixed }],
  ) => [name, `${method} ${unprefixed ? "" : "/api/v2"}${path}`]),
) as Record<keyof Api, string>;
