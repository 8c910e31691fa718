#!/usr/bin/env bash
# Legacy office formats, through a real LibreOffice.
set -euo pipefail
cd "$(dirname "$0")/../.."
source .ci/tools.sh
apt_install libreoffice-writer libreoffice-calc
deno test -A --no-check tests/services/legacy_office_test.ts
