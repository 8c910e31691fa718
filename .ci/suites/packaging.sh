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
  git -C "$checkout" ls-files -z --cached --others --exclude-standard |
    tar -C "$checkout" -c --null --ignore-failed-read -T - | tar -x
  git init -q && git add -A
  git -c user.name=CI -c user.email=ci@example.com -c core.hooksPath=/dev/null commit -qm Snapshot
}

# `dist/src` is committed. If this fails, run `deno task client`.
built_exports_are_current() {
  cp -r "$work/fresh_clone/." .
  deno run -A scripts/build_package.ts
  git add -A && git diff --cached --stat --exit-code
}

# The manual's command, on a machine that has fetched nothing yet.
from_git() {
  export DENO_DIR=$PWD/deno
  npm install -g --prefix "$PWD" "git+file://$work/fresh_clone"
  bin/everkeep add "I am allergic to sesame." --root root
  megabytes=$(du -sm deno | cut -f1)
  echo "A first start takes $megabytes MB"
  ((megabytes <= 420))
  bin/everkeep fetch
  echo "Every feature takes $(du -sm deno | cut -f1) MB"
  fetched=$(ls -d deno/npm/*/*/*)
  env -u DENO_DIR deno run -A "$checkout/scripts/smoke.ts" env DENO_DIR="$DENO_DIR" "$PWD/bin/everkeep"
  # Nothing was left to fetch, and nothing came that only tests need.
  diff <(echo "$fetched") <(ls -d deno/npm/*/*/*)
  if ls deno/npm/*/ | grep -E '^(playwright-core|fast-check)$'; then false; fi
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

for name in fresh_clone built_exports_are_current from_git from_tarball client_in_node bundle; do check $name; done
echo "$passed passed, $failed failed"
((failed == 0))
