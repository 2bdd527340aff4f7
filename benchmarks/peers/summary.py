"""Prints results as a table, worst first, and draws them."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.peers import chart
from benchmarks.peers.results import Results, Row, geometric_mean, load


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(len(row[i]) for row in (header, *rows)) for i in range(len(header))]
    yield ""
    for row in (header, *rows):
        figures = [row[i].rjust(widths[i]) for i in range(1, len(row))]
        yield "  ".join([row[0].ljust(widths[0]), *figures])


def figure(value: float | None, pattern: str) -> str:
    return "-" if value is None else pattern.format(value)


def lead_headers(results: Results) -> list[str]:
    return [f"vs {x}" for x in results.peers] + [f"py vs {x}" for x in results.module_peers]


def lead_cells(row: Row, results: Results) -> list[str]:
    leads = *map(row.leads.get, results.peers), *map(row.lead_from_python, results.module_peers)
    return [figure(lead, "{:.2f}x") for lead in leads]


def spread(label: str, values: dict[str, float], pattern: str) -> str:
    worst = min(values, key=values.__getitem__)
    mean, least = pattern.format(geometric_mean(values.values())), pattern.format(values[worst])
    return f"{label}: mean {mean} over {len(values)}, lowest {least} ({worst})"


def large_lines(results: Results, limit: int | None) -> Iterator[str]:
    rows = results.large
    behind = [row for row in rows if (row.lead_over_best or 1) < 1]
    shown = rows[:limit]
    shown += [row for row in behind if row not in shown][:limit]
    yield from table(
        ["workload", "GB/s", "of floor", *lead_headers(results)],
        [
            [row.name, f"{row.gb_per_second:.1f}", f"{row.share:.0%}", *lead_cells(row, results)]
            for row in shown
        ],
    )
    yield ""
    yield spread("Share of the floor", {row.name: row.share for row in rows if row.share}, "{:.1%}")
    for peer in results.peers:
        for label, lead_of in (
            (f"Speed against {peer}", lambda row, peer: row.leads.get(peer)),
            (f"From Python, against {peer}", Row.lead_from_python),
        ):
            leads = {row.name: lead_of(row, peer) or 0 for row in rows if lead_of(row, peer)}
            if leads:
                yield spread(label, leads, "{:.2f}x")
    best = {row.name: row.lead_over_best for row in rows if row.lead_over_best}
    if best:
        yield spread("Speed against the best peer", best, "{:.2f}x") + f"; behind on {len(behind)}"


def small_lines(results: Results, limit: int | None) -> Iterator[str]:
    rows = sorted(results.small, key=lambda row: -(row.overhead_microseconds or 0))
    yield from table(
        ["call", "us", "host us over bare", *lead_headers(results)],
        [
            [
                row.name,
                f"{row.microseconds:.3f}",
                figure(row.overhead_microseconds, "{:+.3f}"),
                *lead_cells(row, results),
            ]
            for row in rows[:limit]
        ],
    )


def tuning_lines(results: Results, limit: int | None) -> Iterator[str]:
    """Each tuning's speed against the shipped one where they differ, best first."""
    speeds: dict[str, dict[str, float]] = {}
    for row in results.large:
        for tuning, lead in row.tunings.items():
            speeds.setdefault(tuning, {})[row.name] = 1 / lead
    rows = []
    for tuning in sorted(speeds, key=lambda name: -geometric_mean(speeds[name].values())):
        speed = speeds[tuning]
        best = max(speed, key=speed.__getitem__)
        figures = geometric_mean(speed.values()), min(speed.values()), speed[best]
        rows.append([tuning, str(len(speed)), *(f"{x:.3f}x" for x in figures), best])
    if rows:
        yield from table(["tuning", "changes", "mean", "least", "most", "on"], rows[:limit])


def lines(results: Results, limit: int | None = None) -> Iterator[str]:
    """The summary, with at most about `limit` rows in each table."""
    yield from results.devices
    right = sum(row.checked and not row.error for row in results.rows)
    failed = sum(bool(row.error) for row in results.rows)
    unchecked = len(results.rows) - right - failed
    yield f"Against the reference: {right} right, {failed} failed, {unchecked} unchecked"
    yield from [f"FAILED {row.name}: {row.error}" for row in results.rows if row.error][:limit]
    yield from [
        f"Wrong on {row.name}, and so not timed: {', '.join(row.wrong_rivals)}"
        for row in results.rows
        if row.wrong_rivals
    ][:limit]
    yield from tuning_lines(results, limit)
    if results.small:
        yield from small_lines(results, limit)
    if results.large:
        yield from large_lines(results, limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, nargs="+")
    parser.add_argument("--chart", type=Path, help="an SVG file to write")
    args = parser.parse_args()
    results = load(args.json)
    print("\n".join(lines(results)))
    if args.chart and results.large:
        args.chart.write_text(chart.draw(results), encoding="utf-8")
        print(f"Chart: {args.chart}")


if __name__ == "__main__":
    main()
