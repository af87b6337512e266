#!/bin/bash
# compare.sh EXPECTED COMMAND...: succeeds if COMMAND does, and prints exactly the file EXPECTED.
set -euo pipefail

expected=$1
shift
"$@" | diff --unified=3 --show-function-line='^scenario' "$expected" -
echo "$(grep -c '^scenario' "$expected") scenarios match $(basename "$expected") byte for byte"
