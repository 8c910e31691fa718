// Starts a server with a key and a scripted chat model, and runs this folder's Python tests against it.

import { spawnKeyedServer } from "../support/keyed_server.ts";

const [python, ...pytestArguments] = Deno.args;

async function runSuite() {
  await using server = await spawnKeyedServer();
  const { code } = await new Deno.Command(python, {
    args: ["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", ...pytestArguments],
    cwd: import.meta.dirname,
    env: { EVERKEEP_URL: server.url, EVERKEEP_KEY: server.secret, EVERKEEP_ROOT: server.root },
  }).spawn().status;
  if (code !== 0) console.error(server.log());
  return code;
}

Deno.exit(await runSuite());
