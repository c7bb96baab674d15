#!/bin/sh
# Installs the missing Debian packages, builds bcore, and runs its demo or its tests.
set -eu
cd "$(dirname "$0")/.."

usage="Usage: $0 demo|test [NAME=VALUE...]

The settings go to make. ONLY='WORD...' keeps the test files that have such a word in their path."

case ${1-} in
demo) scripts/setup.sh build ;;
test) scripts/setup.sh build test ;;
-h | --help) echo "$usage" && exit ;;
*) echo "$usage" >&2 && exit 2 ;;
esac
exec make -j"$(nproc)" "$@"
