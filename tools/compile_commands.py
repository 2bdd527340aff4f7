"""Turns the JSON of `bazel aquery`, on standard input, into a compilation database.

The argument is Bazel's execution root. Each build rearranges that folder, so the commands run in
the checkout instead, and name Bazel's files by paths that last.
"""

import json
import re
import sys
from pathlib import Path

# Clang refuses it.
GCC_ONLY = "-fno-canonical-system-headers"


def main(execution_root: Path) -> None:
    parents = {"bazel-out": execution_root, "external": execution_root.parent.parent}

    def absolute(argument: str) -> str:
        return re.sub(
            r"^(-I|)(bazel-out|external)/", lambda m: f"{m[1]}{parents[m[2]]}/{m[2]}/", argument
        )

    entries = {}
    for action in json.load(sys.stdin)["actions"]:
        arguments = [absolute(a) for a in action["arguments"] if a != GCC_ONLY]
        file = arguments[arguments.index("-c") + 1]
        entries[file] = {"directory": str(Path.cwd()), "file": file, "arguments": arguments}
    json.dump([entries[file] for file in sorted(entries)], sys.stdout, indent=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
