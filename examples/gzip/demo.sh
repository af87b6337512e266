#!/bin/bash
# demo.sh WEIR_GZIP [FILE]: compresses FILE, by default the C++ compiler, checks the result with gzip, and times it
# beside one thread and pigz. Nothing is left behind.
set -euo pipefail

weir_gzip=$1
file=${2:-$(g++ -print-prog-name=cc1plus)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# timed LABEL COMMAND...: runs a command that writes $scratch/out.gz, and checks that file.
timed() {
    local label=$1 start=${EPOCHREALTIME//[^0-9]/}
    shift
    "$@"
    local milliseconds=$(((${EPOCHREALTIME//[^0-9]/} - start) / 1000))
    gzip -d <"$scratch/out.gz" | cmp - "$file"
    printf '  %-24s %6d ms  %11d bytes, which gzip -d restores\n' "$label" "$milliseconds" "$(wc -c <"$scratch/out.gz")"
    rm "$scratch/out.gz"
}

with_weir() { "$weir_gzip" --threads "$1" --output "$scratch/out.gz" -- "$file" >/dev/null; }
with_pigz() { pigz --processes "$1" <"$file" >"$scratch/out.gz"; }

if [[ ! -f $file ]]; then
    echo "The demo needs a regular file, and $file is missing or is not one" >&2
    exit 1
fi
threads=$(nproc)
echo "A parallel gzip of $file ($(stat -L -c %s -- "$file") bytes)"
timed "weir-gzip, $threads threads" with_weir "$threads"
timed "weir-gzip, 1 thread" with_weir 1
timed "pigz, $threads threads" with_pigz "$threads"
