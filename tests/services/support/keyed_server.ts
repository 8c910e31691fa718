import { echoModel } from "../../support/echo_model.ts";
import { keyFor } from "../../support/keys.ts";
import { spawnServer, temporaryRoot } from "../../support/process.ts";
import { sharedEmbedder } from "../../support/server.ts";

/** A server process on a new root, with a scripted chat model and an admin key, for an outside program to call. */
export async function spawnKeyedServer() {
  // On a fresh machine this downloads the model, which the server then finds in the cache.
  await (await sharedEmbedder()).close();
  await using parts = new AsyncDisposableStack();
  const root = parts.use(temporaryRoot()).path;
  const model = parts.use(echoModel());
  const { secret } = await keyFor({ root }, { access: "admin", scope: null });
  const { url, log } = parts.use(
    await spawnServer(root, {
      EVEROS_LLM__BASE_URL: model.settings.base_url,
      EVEROS_LLM__API_KEY: model.settings.api_key,
      EVEROS_LLM__MODEL: model.settings.model,
    }),
  );
  const running = parts.move();
  return { url, log, root, secret, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
