#!/bin/sh
# Builds docker/Dockerfile as the image `bcore`, in a buildah store under STORE. The base image is
# a fresh minimal Debian 12 from DEBIAN_MIRROR, by default the mirror that apt uses here.
set -eu

[ "$(id -u)" -eq 0 ] || { echo "$0: debootstrap and buildah's chroot need root" >&2 && exit 2; }
mkdir -p "$1"
store=$(realpath "$1")
base=docker.io/library/debian:bookworm-slim

builder() {
    buildah --storage-driver vfs --root "$store/storage" --runroot "$store/run" "$@"
}

if ! builder inspect --type image $base >/dev/null 2>&1; then
    # shellcheck disable=SC2016 # apt expands it
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -1)}
    container=$(builder from scratch)
    root=$(builder mount "$container")
    debootstrap --variant=minbase bookworm "$root" ${mirror:+"$mirror"} >"$store/debootstrap.log"
    rm -rf "$root"/var/cache/apt/archives/*.deb "$root"/var/lib/apt/lists/*
    builder commit --quiet --rm --format docker "$container" $base
fi

builder bud --isolation chroot --pull-never --format docker --no-cache --force-rm \
    --file docker/Dockerfile --tag bcore .
builder rmi --prune
