// Fills Deno's cache with the locked dependencies, so that the first run needs no registry. Deno runs no install
// scripts, which keeps ONNX Runtime from downloading CUDA.

import { runDeno } from "./deno.mjs";

if (!runDeno(["install", "--quiet", "--frozen", "--config", "deno.json"])) {
  console.error("everkeep: its dependencies will be fetched when it first runs");
}
