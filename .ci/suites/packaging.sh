#!/usr/bin/env bash
# Installs the package from a tarball and from git, each in an empty folder, and runs the bundle away from the checkout.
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
  tar -C "$checkout" -c --exclude=.git --exclude=node_modules --exclude=dist . | tar -x
  git init -q && git add -A
  git -c user.name=CI -c user.email=ci@example.com -c core.hooksPath=/dev/null commit -qm Snapshot
}

from_tarball() {
  npm install --silent --global --prefix . "./$(npm pack --silent "$work/fresh_clone" | tail -n 1)"
  deno run -A "$checkout/scripts/smoke.ts" "$PWD/bin/everkeep"
}

from_git() {
  echo '{"type": "module"}' >package.json
  npm install --silent "git+file://$work/fresh_clone"
  deno run -A --config "$checkout/deno.json" "$checkout/scripts/smoke.ts" "$PWD/node_modules/.bin/everkeep"
}

# As a Node project uses it: the example runs, and the declarations accept right calls only.
client_in_node() {
  cd "$work/from_git"
  cp node_modules/everkeep/examples/chat.mjs .
  node_modules/.bin/everkeep server start --root root --port 0 2>server.log &
  trap "kill $!; wait $!" EXIT
  for _ in {1..300}; do EVEROS_BASE_URL=$(grep -om1 'http://[0-9.:]*' server.log) && break || sleep 0.1; done
  export EVEROS_BASE_URL OPENAI_API_KEY= OPENAI_BASE_URL=
  node chat.mjs <<<"I am allergic to sesame."
  node chat.mjs <<<"May I eat sesame?" | grep allergic

  cat >typed.ts <<'TS'
import { createClient } from "everkeep/client";
const context: string = (await createClient().recall({ user_id: "ines", query: "x" })).context;
// @ts-expect-error: a query is required
await createClient().recall({ user_id: context });
TS
  npx --yes --package typescript@5.9.3 tsc --noEmit --strict --module nodenext --target es2022 typed.ts
}

# All that a bundle has is its JavaScript: no native addon and no worker.
bundle() {
  deno bundle --quiet --config "$checkout/deno.json" --external onnxruntime-node -o everkeep.js "$checkout/main.ts"
  deno run -A everkeep.js --help | grep search
  deno run -A everkeep.js add "I am allergic to sesame." --root root
  deno run -A everkeep.js search sesame --method keyword --root root | grep allergic
}

for name in fresh_clone from_tarball from_git client_in_node bundle; do check $name; done
echo "$passed passed, $failed failed"
((failed == 0))
