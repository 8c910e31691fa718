#!/usr/bin/env bash
# The Claude Code plugin: its hooks under Node, and the whole of it inside Claude Code, against a scripted model.
source .ci/tools.sh
CLAUDE_CODE_BIN=$(claude_code) || exit 1
export CLAUDE_CODE_BIN
exec deno test -A --no-check tests/services/{plugin,claude_code}_test.ts "$@"
