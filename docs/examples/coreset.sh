#!/usr/bin/env bash
# The REST API from curl and jq: coreset.sh randhie.csv.gz
set -euo pipefail

url=${BCORE_URL:-http://127.0.0.1:8470}

# The token goes in by a file, where other users' `ps` cannot see it.
authorization() {
    [ -z "${BCORE_TOKEN_FILE-}" ] || echo "Authorization: Bearer $(cat "$BCORE_TOKEN_FILE")"
}

api() {
    local reply
    if ! reply=$(curl -sS --fail-with-body -H @<(authorization) "$url$1" "${@:2}"); then
        jq -r .detail <<<"$reply" >&2
        return 1
    fi
    echo "$reply"
}

dataset=$(api '/v1/datasets?name=randhie' --data-binary "@$1" \
    -H 'Content-Type: text/csv' -H 'Content-Encoding: gzip' | jq -r .id)

job=$(api /v1/jobs --json '{
    "type": "coreset", "dataset": "'"$dataset"'", "size": 100,
    "model": {"family": "negative_binomial", "response": "mdvis"}
}' | jq -r .id)

state=queued
while [[ $state == queued || $state == running ]]; do
    state=$(api "/v1/jobs/$job?wait=30" | jq -r .state)
done
if [ "$state" != succeeded ]; then
    api "/v1/jobs/$job" | jq -r '.error.detail // .state' >&2
    exit 1
fi

api "/v1/jobs/$job/result" | jq -r '"\(.size) of \(.rows) rows: \(.quality.verdict)", .warnings[]'
api "/v1/jobs/$job/files/coreset.csv" >coreset.csv
