"""Prints `N passed, N failed, N skipped` for the test cases of Bazel build event files."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree


def count_cases(result: dict[str, Any]) -> Counter[str]:
    """Counts the cases in one test's report."""
    counts: Counter[str] = Counter()
    for output in result.get("testActionOutput", []):
        if output["name"] != "test.xml":
            continue
        for case in ElementTree.parse(url2pathname(urlparse(output["uri"]).path)).iter("testcase"):
            if case.find("failure") is not None or case.find("error") is not None:
                counts["failed"] += 1
            elif case.find("skipped") is not None or case.get("status") == "notrun":
                counts["skipped"] += 1
            else:
                counts["passed"] += 1
    # A leak report, for one, comes after the last case has passed.
    if result["status"] != "PASSED" and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main(paths: list[str]) -> int:
    counts: Counter[str] = Counter()
    for path in paths:
        for line in Path(path).read_text().splitlines():
            event = json.loads(line)
            if "testResult" in event:
                counts += count_cases(event["testResult"])
            elif "completed" in event and not event["completed"].get("success"):
                counts["failed"] += 1
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
