"""Checks that includes run one way between the layers, and that core/ holds only mathematics."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

BELOW_SERVER = ("api/", "core/")
BASE = ("server/base/", *BELOW_SERVER)
STORE = ("server/store/", *BASE)
INGEST = ("server/ingest/", *STORE)
REMOTE = ("server/remote/", *STORE)
JOBS = ("server/jobs/", *REMOTE)

# What each folder may include. The longest matching folder decides.
ALLOWED = {
    "core/base/": ("core/base/",),
    "core/linalg/": ("core/linalg/", "core/base/"),
    "core/model/": ("core/model/", "core/linalg/", "core/base/"),
    "core/infer/": ("core/infer/", "core/model/", "core/linalg/", "core/base/"),
    "core/": ("core/",),
    "api/": BELOW_SERVER,
    "client/": ("client/", *BELOW_SERVER),
    "client/r/": ("routines.h",),  # R builds its package alone
    "server/base/": BASE,
    "server/store/": STORE,
    "server/ingest/": INGEST,
    "server/remote/": REMOTE,
    "server/worker/": ("server/worker/", *REMOTE),
    "server/jobs/": JOBS,
    "server/": ("server/", *BELOW_SERVER),
}

# Of other libraries, core/ may use only these: no JSON, HTTP, files or threads.
CORE_HEADERS = re.compile(
    r"(assert|ctype|float|inttypes|limits|math|std(align|arg|atomic|bool|def|int|io|lib)|strings?"
    r"|cblas|lapacke|suitesparse/cholmod|Random123/\w+|sanitizer/\w+"
    r"|uni(case|str|ctype|norm))\.h|charconv"
)
CORE_FORBIDDEN_CALL = re.compile(r"\b(f?printf|f?puts|fopen|fwrite|getenv|exit|abort|rand)\(")
INCLUDE = re.compile(r'#\s*include\s*([<"])(.+?)[>"]')


def faults_in(path: Path) -> Iterator[str]:
    name = path.as_posix()
    allowed = ALLOWED[max((folder for folder in ALLOWED if name.startswith(folder)), key=len)]
    in_core = name.startswith("core/")
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if in_core and (call := CORE_FORBIDDEN_CALL.search(line)):
            yield f"{name}:{number}: core/ may not call {call[1]}"
        if not (include := INCLUDE.match(line)):
            continue
        header = include[2]
        if include[1] == "<":
            if in_core and not CORE_HEADERS.fullmatch(header):
                yield f"{name}:{number}: core/ may not use <{header}>"
        elif not header.startswith(allowed):
            yield f"{name}:{number}: may not include {header}, only {', '.join(allowed)}"


def main() -> int:
    layers = ("core", "api", "server", "client")
    sources = sorted(path for layer in layers for path in Path(layer).rglob("*.[ch]*"))
    sources = [path for path in sources if path.suffix in (".c", ".h", ".cpp")]
    faults = [fault for path in sources for fault in faults_in(path)]
    print("\n".join(faults) or f"The includes of {len(sources)} files follow the layers.")
    return 1 if faults or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
