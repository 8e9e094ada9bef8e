#!/usr/bin/env bash
# Usage: self_contained_test.sh PROGRAM
# Fails unless PROGRAM is smaller than 30 MB and links only the C and C++ runtimes (and a sanitizer runtime, if enabled).
set -euo pipefail

bytes=$(stat -c %s "$1")
libraries=$(readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
echo "$bytes bytes; links" "${libraries//$'\n'/ }"
grep -q '^lib[a-z]*san\.' <<<"$libraries" || ((bytes < 30000000))
! grep -vE '^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|[a-z]+san)\.so|ld-linux)' <<<"$libraries"
