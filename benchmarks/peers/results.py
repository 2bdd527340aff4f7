"""The driver's JSON, as one row for each workload."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Row:
    name: str
    error: str | None = None
    checked: bool = False
    microseconds: float | None = None
    gb_per_second: float | None = None
    share: float | None = None
    # For a small workload: host time on top of the bare loop or launch.
    overhead_microseconds: float | None = None
    # The time of each peer's best idiom, and of each tuning, over restride's time
    # in the same run.
    leads: dict[str, float] = field(default_factory=dict)
    tunings: dict[str, float] = field(default_factory=dict)
    # The same for restride's Python module, by the peer whose arrays it was given.
    module_times: dict[str, float] = field(default_factory=dict)
    wrong_rivals: list[str] = field(default_factory=list)

    @property
    def lead_over_best(self) -> float | None:
        return min(self.leads.values(), default=None)

    def lead_from_python(self, peer: str) -> float | None:
        if peer not in self.leads or peer not in self.module_times:
            return None
        return self.leads[peer] / self.module_times[peer]

    def add(self, entry: dict[str, Any]) -> None:
        self.error = self.error or entry.get("error")
        self.checked |= entry["correct"] is True
        if self.microseconds is None and "microseconds" in entry:
            self.microseconds = entry["microseconds"]
            self.gb_per_second = entry.get("gb_per_second")
            self.share = entry.get("share")
            if self.share is None and "floor" in entry:
                bare = entry["floor"]["host_microseconds"]
                self.overhead_microseconds = entry["host_microseconds"] - bare
        for rival in entry.get("rivals", []):
            if rival["correct"] is False:
                self.wrong_rivals.append(rival["name"])
            if "microseconds" in rival:
                lead = rival["microseconds"] / entry["microseconds"]
                peer, _, idiom = rival["name"].partition("/")
                if peer == "tuning":
                    self.tunings[idiom] = lead
                elif peer == "restride":
                    self.module_times[idiom.partition("/")[0]] = lead
                else:
                    self.leads[peer] = min(lead, self.leads.get(peer, lead))


@dataclass
class Results:
    devices: list[str]
    rows: list[Row]

    @property
    def large(self) -> list[Row]:
        """The rows with a share of the floor, worst first."""
        return sorted((r for r in self.rows if r.share), key=lambda r: r.share or 0)

    @property
    def small(self) -> list[Row]:
        return [row for row in self.rows if row.microseconds and not row.share]

    @property
    def peers(self) -> list[str]:
        return sorted({peer for row in self.rows for peer in row.leads})

    @property
    def module_peers(self) -> list[str]:
        return [peer for peer in self.peers if any(r.lead_from_python(peer) for r in self.rows)]


def load(paths: Iterable[Path]) -> Results:
    """Merges runs of the same workloads. restride's figures are the first run's."""
    devices: dict[str, None] = {}
    rows: dict[str, Row] = {}
    for path in paths:
        run = json.loads(path.read_bytes())
        devices[run["device"]] = None
        for entry in run["workloads"]:
            rows.setdefault(entry["name"], Row(entry["name"])).add(entry)
    return Results(list(devices), list(rows.values()))


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))
