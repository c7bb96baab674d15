# shellcheck shell=bash
# Both programs are asked for their own options. With no answer, bash completes a file's name.

_bcore_client() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}

_bcored() {
    local options
    options=$("${1/#\~/$HOME}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
    COMPREPLY=()
    if [[ $2 == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$options" -- "$2")
    fi
}

complete -o default -F _bcore_client bcore-client
complete -o default -F _bcored bcored
