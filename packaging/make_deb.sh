#!/bin/sh
# For `make deb`: turns the files installed under WORK/debian/bcore into a package in OUT.
set -eu
umask 022

work=$1
out=$(realpath "$2")
cp "$(dirname "$0")"/debian/* "$work/debian"
cd "$work"
root=debian/bcore

version=$($root/usr/bin/bcore-client --version | cut -d ' ' -f 2)
maintainer=$(sed -n 's/^Maintainer: //p' debian/control)
printf 'bcore (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date -R)" >debian/changelog

# These are compiled into the programs, and their licences ask for their notices to come along.
embedded="libjs-chart.js libfast-float-dev librandom123-dev"
for package in $embedded; do
    printf 'bcore includes code from Debian'\''s %s, under these terms.\n\n' "$package"
    cat "/usr/share/doc/$package/copyright"
    echo
done >$root/usr/share/doc/bcore/copyright
# shellcheck disable=SC2086 # a list of names
sources=$(dpkg-query --show --showformat='${source:Package} (= ${source:Version}), ' $embedded)

gzip -9n <debian/changelog >$root/usr/share/doc/bcore/changelog.gz
strip --strip-unneeded $root/usr/bin/*
gzip -9n $root/usr/share/man/man1/*
install -D -t $root/DEBIAN debian/postinst debian/prerm
dpkg-shlibdeps $root/usr/bin/*
dpkg-gencontrol -P$root -DBuilt-Using="${sources%, }"
(cd $root && find usr -type f -exec md5sum {} +) >$root/DEBIAN/md5sums
dpkg-deb --root-owner-group --build $root "$out"
