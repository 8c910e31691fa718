// Starts a server with a key and a scripted chat model, and runs this folder's Python tests against it.

import { echoModel } from "../../support/echo_model.ts";
import { keyFor } from "../../support/keys.ts";
import { spawnServer, temporaryRoot } from "../../support/process.ts";
import { sharedEmbedder } from "../../support/server.ts";

const [python, ...pytestArguments] = Deno.args;

async function runSuite() {
  // On a fresh machine this downloads the model, which the server then finds in the cache.
  await (await sharedEmbedder()).close();
  using root = temporaryRoot();
  await using model = echoModel();
  const { secret } = await keyFor({ root: root.path }, { access: "admin", scope: null });
  await using server = await spawnServer(root.path, {
    EVEROS_LLM__BASE_URL: model.settings.base_url,
    EVEROS_LLM__API_KEY: model.settings.api_key,
    EVEROS_LLM__MODEL: model.settings.model,
  });
  const { code } = await new Deno.Command(python, {
    args: ["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", ...pytestArguments],
    cwd: import.meta.dirname,
    env: { EVERKEEP_URL: server.url, EVERKEEP_KEY: secret, EVERKEEP_ROOT: root.path },
  }).spawn().status;
  if (code !== 0) console.error(server.log());
  return code;
}

Deno.exit(await runSuite());
