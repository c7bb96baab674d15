#!/bin/sh
# Installs those of bcore's Debian packages that this machine lacks.
set -eu

table=$(dirname "$0")/packages.txt

usage() {
    cat <<END
Usage: $0 [--list] [GROUP...]

Installs the missing packages of each GROUP, by default build and test.
--list prints the groups' packages and installs nothing.
Groups: $(awk '/^[a-z]/ && !seen[$1]++ { print $1 }' "$table" | xargs)
END
}

fail() {
    echo "$0: $*" >&2
    exit 2
}

list_only=false
case ${1-} in
-h | --help) usage && exit ;;
--list) list_only=true && shift ;;
esac
[ $# -gt 0 ] || set -- build test

wanted=
for group in "$@"; do
    packages=$(awk -v group="$group" '/^[a-z]/ && $1 == group { $1 = ""; print }' "$table")
    [ -n "$packages" ] || fail "there is no group \"$group\". $(usage | tail -n 1)"
    wanted="$wanted $packages"
done
wanted=$(echo "$wanted" | xargs)

if $list_only; then
    echo "$wanted"
    exit
fi
command -v apt-get >/dev/null ||
    fail "this script needs apt. Install your system's equivalents of: $wanted"

set --
for package in $wanted; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -qx installed || set -- "$@" "$package"
done
if [ $# -eq 0 ]; then
    echo "All packages are installed."
    exit
fi

sudo=
if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || fail "there is no sudo. As root, run: apt-get install $*"
    sudo=sudo
fi
echo "Installing: $*"
# One unreachable source makes the update fail, though the others may have all that is needed.
$sudo apt-get update -qq || echo "$0: going on with the package lists that there are" >&2
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "$@"

# Debian's package starts a NATS service. The tests start their own, so leave none running.
case " $* " in
*" nats-server "*) [ ! -d /run/systemd/system ] || $sudo systemctl disable --now nats-server ;;
esac
