import { runCli } from "./src/interfaces/cli/mod.ts";

Deno.exit(await runCli(Deno.args));
