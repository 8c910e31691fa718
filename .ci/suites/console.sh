#!/usr/bin/env bash
# The web console in Chromium. With SCREENSHOTS set to a folder, it saves a picture of every page there.
source .ci/tools.sh
command -v chromium >/dev/null || apt_install chromium fonts-dejavu-core || exit 1
command -v curl >/dev/null || apt_install curl || exit 1
exec deno test -A --no-check tests/services/console_test.ts
