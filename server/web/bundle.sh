#!/usr/bin/env bash
# Makes one self-contained page, and the content security policy that admits only its own script and
# style.
#
# Usage: bundle.sh FOLDER OUTPUT [LIBRARY...]
#
# FOLDER has index.html, main.js and style.css. They become OUTPUT.html and OUTPUT.policy. Modules
# are joined into one scope, each after those that it imports, so their top-level names must differ.
set -euo pipefail

folder=$1 output=$2
shift 2
declare -A joined

# Prints a script or a style sheet after its imports, without the statements that import them.
join_imports() {
    local file path
    file=$(realpath -e "$1")
    [ -z "${joined[$file]-}" ] || return 0
    joined[$file]=1
    while read -r path; do
        join_imports "$(dirname "$file")/$path"
    done < <(sed -nE "s/^(@import|import .* from|\} from) ['\"](.+)['\"];$/\2/p" "$file")
    sed -E '/^@?import .*;$/d; /^import \{$/,/;$/d' "$file"
}

hash_of() {
    sha256sum "$1" | cut -c 1-64 | tr a-f A-F | basenc --base16 --decode | base64
}

{ echo && cat /dev/null "$@" && echo && join_imports "$folder/main.js"; } >"$output.js"
{ echo && join_imports "$folder/style.css"; } >"$output.css"

policy="default-src 'none'; script-src 'sha256-$(hash_of "$output.js")'"
policy+="; style-src 'sha256-$(hash_of "$output.css")'; img-src data:; base-uri 'none'"
policy+="; form-action 'none'; require-trusted-types-for 'script'"
if grep -q 'fetch(' "$output.js"; then
    policy+="; connect-src 'self'"
fi
printf %s "$policy" >"$output.policy"

while IFS= read -r line; do
    case $line in
    '<!-- head -->')
        echo '<meta charset="utf-8">'
        echo "<meta http-equiv=\"Content-Security-Policy\" content=\"$policy\">"
        cat "$folder/../common/head.html"
        printf '<style>' && cat "$output.css" && echo '</style>'
        ;;
    '<!-- script -->') printf '<script type="module">' && cat "$output.js" && echo '</script>' ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$folder/index.html" >"$output.html"
