#!/bin/sh
# Becomes bcored, with these arguments. If no token was given, makes one in the volume first.
set -eu

own_token=/data/token
case " $* " in
*" --token-file"* | *" --worker "* | *" --help "* | *" --version "*) exec bcored "$@" ;;
esac

if [ "${BCORED_TOKEN_FILE-}" = $own_token ]; then
    if [ ! -s $own_token ]; then
        token=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
        (umask 077 && echo "$token" >$own_token.new)
        sync $own_token.new
        mv $own_token.new $own_token
    fi
    echo "Clients need the token. To read it: docker exec CONTAINER cat $own_token" >&2
fi
exec bcored "$@"
