#!/usr/bin/env bash
# Installs the package from a tarball and from git, each in an empty folder. Arguments choose among the checks.
set -uo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
checkout=$PWD passed=0 failed=0

check() {
  mkdir "$work/$1"
  (
    set -e
    cd "$work/$1"
    "$1"
  )
  if (($? == 0)); then passed=$((passed + 1)); else failed=$((failed + 1)) && echo "FAILED: $1"; fi
}

# The working tree as a fresh clone would have it.
fresh_clone() {
  git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" -c --null --ignore-failed-read -T - | tar -x
  git init -q && git add -A
  git -c user.name=CI -c user.email=ci@example.com -c core.hooksPath=/dev/null commit -qm Snapshot
}

# `dist/src` and `plugin/lib/secrets.mjs` are committed. If this fails, run `deno task client`.
built_exports_are_current() {
  cp -r "$work/fresh_clone/." .
  deno run -A scripts/build_package.ts
  git add -A && git diff --cached --stat --exit-code
}

# The manual's command, on a machine that has fetched nothing yet.
from_git() {
  export DENO_DIR=$PWD/deno
  npm install -g --prefix "$PWD" "git+file://$work/fresh_clone"
  bin/everkeep demo | grep "by meaning"
  megabytes=$(du -sm deno | cut -f1)
  echo "A first start takes $megabytes MB"
  ((megabytes <= 400))

  # As the manual's Dockerfile starts it, which may fetch nothing.
  package=$PWD/lib/node_modules/everkeep
  offline=(deno run -A --frozen --cached-only --config "$package/deno.json" "$package/main.ts")
  grep "run .everkeep fetch." <(EVEROS_OBSERVABILITY__ENABLED=true "${offline[@]}" runs --root root 2>&1)
  bin/everkeep fetch
  echo "Every feature takes $(du -sm deno | cut -f1) MB"
  fetched=$(ls -d deno/npm/*/*/*)
  env -u DENO_DIR deno run -A "$checkout/scripts/smoke.ts" env DENO_DIR="$DENO_DIR" "${offline[@]}"
  # Nothing was left to fetch, and nothing came that only tests need.
  diff <(echo "$fetched") <(ls -d deno/npm/*/*/*)
  if ls deno/npm/*/ | grep -E '^(playwright-core|fast-check|ai|@anthropic-ai|typescript|openapi-typescript)$'; then false; fi
}

from_tarball() {
  echo '{"type": "module"}' >package.json
  npm install --silent "./$(npm pack --silent "$work/fresh_clone" | tail -n 1)"
  deno run -A --config "$checkout/deno.json" "$checkout/scripts/smoke.ts" "$PWD/node_modules/.bin/everkeep"
}

# As a Node project uses it: the example runs, and the declarations accept right calls only.
client_in_node() {
  cd "$work/from_tarball"
  cp node_modules/everkeep/examples/chat.mjs .
  node_modules/.bin/everkeep server start --root root --port 0 2>server.log &
  trap "kill $!; wait $!" EXIT
  for _ in {1..300}; do EVEROS_BASE_URL=$(grep -om1 'http://[0-9.:]*' server.log) && break || sleep 0.1; done
  export EVEROS_BASE_URL OPENAI_API_KEY= OPENAI_BASE_URL=
  node chat.mjs <<<"I am allergic to sesame."
  node chat.mjs <<<"May I eat sesame?" | grep allergic

  npm install --silent ai@7.1.21
  node --input-type=module <<'JS' | grep 'recalled_memory.*allergic'
import { generateText, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { memory } from "everkeep/ai";
const usage = { inputTokens: {}, outputTokens: {} };
const doGenerate = ({ prompt }) => ({ content: [{ type: "text", text: JSON.stringify(prompt) }], finishReason: {}, usage });
const middleware = memory({ userId: "default-user", baseUrl: process.env.EVEROS_BASE_URL });
const model = wrapLanguageModel({ model: new MockLanguageModelV4({ doGenerate }), middleware });
console.log((await generateText({ model, prompt: "Is sesame safe for me?" })).text);
JS

  cat >typed.ts <<'TS'
import { createClient } from "everkeep/client";
const context: string = (await createClient().recall({ user_id: "ines", query: "x" })).context;
// @ts-expect-error: a query is required
await createClient().recall({ user_id: context });
TS
  cat >middleware.ts <<'TS'
import { memory } from "everkeep/ai";
const middleware: import("ai").LanguageModelMiddleware = memory({ userId: "ines" });
// @ts-expect-error: its options are in camel case
memory({ user_id: "ines" });
TS
  tsc=(npx --yes --package typescript@5.9.3 tsc --noEmit --strict --module nodenext --target es2022)
  "${tsc[@]}" typed.ts
  "${tsc[@]}" --skipLibCheck middleware.ts
}

# As on a platform that ONNX Runtime has no binary for. What stands in for it notes whether its telemetry was off.
without_native_addon() {
  cp -r "$work/fresh_clone/." .
  cat >no_addon.js <<'JS'
Deno.writeTextFileSync("telemetry_off", Deno.env.get("ORT_DISABLE_TELEMETRY") ?? "");
throw new Error("No addon here");
JS
  sed -i 's|"npm:onnxruntime-node@.*"|"./no_addon.js"|' deno.json
  grep no_addon deno.json
  deno run -A main.ts add "I am allergic to sesame." --root root
  deno run -A main.ts search sesame --method keyword --root root | grep allergic
  rm -f telemetry_off
  env -u ORT_DISABLE_TELEMETRY deno run -A main.ts search sesame --root root | grep allergic
  grep -x 1 telemetry_off
}

(($#)) || set -- built_exports_are_current from_git from_tarball client_in_node without_native_addon
for name in fresh_clone "$@"; do check "$name"; done
echo "$passed passed, $failed failed"
((failed == 0))
