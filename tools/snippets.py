"""Keeps the code blocks of Markdown pages identical to regions of compiled sources.

A page names a region on the line before a fenced block, by a path from the repository's root:

    <!-- snippet: examples/quickstart.cc#append_history -->

The source marks it with the comments `[START append_history]` and `[END append_history]`. A name
that is marked several times gives its parts with a blank line between them, and a path alone gives
the whole file. A block of C++, Python or Starlark that names no source is an error.
"""

import argparse
import re
import sys
import textwrap
from pathlib import Path

COMPILED_LANGUAGES = {"c++", "cpp", "cuda", "py", "python", "starlark"}

BLOCK = re.compile(
    r"^(?P<head>(?:<!-- snippet: (?P<source>\S+) -->\n+)?```(?P<language>[^\n`]*)\n)"
    r"(?P<code>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
MARKER = re.compile(r"^.*\[(?:START|END) \w+\].*\n", re.MULTILINE)


class SnippetError(Exception):
    """A block whose source cannot be found."""


def extract(source: str) -> str:
    """The text of `path` or `path#region`, without markers or common indentation."""
    path, _, region = source.partition("#")
    if not Path(path).is_file():
        raise SnippetError(f"there is no file {path}")
    parts = [Path(path).read_text()]
    if region:
        name = re.escape(region)
        parts = re.findall(rf"\[START {name}\][^\n]*\n(.*?)[^\n]*\[END {name}\]", parts[0], re.S)
        if not parts:
            raise SnippetError(f"{path} has no [START {region}] followed by [END {region}]")
    return "\n".join(textwrap.dedent(MARKER.sub("", part)).strip("\n") + "\n" for part in parts)


def synchronise(page: Path, write: bool) -> list[str]:
    """Returns the page's faults. With `write`, a stale block is rewritten and is no fault."""
    text = page.read_text()
    faults = []

    def refresh(block: re.Match[str]) -> str:
        line = text.count("\n", 0, block.start()) + 1
        code = block["code"]
        try:
            if block["source"]:
                code = extract(block["source"])
            elif block["language"] in COMPILED_LANGUAGES:
                raise SnippetError("this block needs a <!-- snippet: PATH#REGION --> before it")
        except SnippetError as error:
            faults.append(f"{page}:{line}: {error}")
        if code != block["code"] and not write:
            faults.append(f"{page}:{line}: differs from {block['source']}; run ./dev format")
        return f"{block['head']}{code}```"

    refreshed = BLOCK.sub(refresh, text)
    if write and refreshed != text:
        page.write_text(refreshed)
    return faults


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite stale blocks")
    parser.add_argument("pages", nargs="*", type=Path)
    options = parser.parse_args(arguments)
    faults = [fault for page in options.pages for fault in synchronise(page, options.write)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
