#!/bin/bash
# against_jdk.sh DRIVER FOLDER SEED COUNT: runs fresh scenarios on the JDK and on weir, and compares the traces.
# The scenarios and the JDK's trace stay in FOLDER.
set -euo pipefail

here=$(dirname "$0")
driver=$1 stem=$2/seed$3 seed=$3 count=$4
mkdir -p "$2"
python3 -B "$here/jdk/generate.py" --seed "$seed" --count "$count" >"$stem.scenarios"
java "$here/jdk/Oracle.java" "$stem.scenarios" >"$stem.expected"
for replace in 0 1; do
    echo -n "REPLACE_WORKER=$replace: "
    REPLACE_WORKER=$replace "$here/compare.sh" "$stem.expected" "$driver" "$stem.scenarios"
done
