#!/usr/bin/env bash
# The Claude Code plugin: its hooks under Node, and the whole of it inside Claude Code, against a scripted model.
source .ci/tools.sh
version=2.1.358
prefix=$CI_TOOLS/claude-code-$version
[[ -d $prefix/node_modules ]] ||
  npm install --silent --ignore-scripts --prefix "$prefix" "@anthropic-ai/claude-code@$version" || exit 1
CLAUDE_CODE_BIN=$(find "$prefix/node_modules/@anthropic-ai" -type f -name claude | head -n 1)
export CLAUDE_CODE_BIN
exec deno test -A --no-check tests/services/{plugin,claude_code}_test.ts "$@"
