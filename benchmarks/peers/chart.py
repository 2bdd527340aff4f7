"""Shares of the floor as SVG: a bar for restride, and a mark for each peer."""

from __future__ import annotations

import math
from html import escape

from benchmarks.peers.results import Results

# Pixels.
LEFT, TOP, PLOT_WIDTH, RIGHT, ROW_HEIGHT = 230, 84, 560, 50, 16
BAR_COLOUR = "#8fbce6"
# Each peer has a shape as well as a colour. The paths start at the mark's centre.
MARKS = [
    ("#c2410c", "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    ("#15803d", "m0-5l5 5l-5 5l-5-5z"),
    ("#7e22ce", "m0-4l5 8h-10z"),
    ("#111827", "m-3-3h6v6h-6z"),
]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, width: float) -> str:
    return f'<path d="M{x:.0f} {y:.0f}h{width:.0f}" stroke="{BAR_COLOUR}" stroke-width="12"/>'


def mark(x: float, y: float, peer_number: int) -> str:
    colour, path = MARKS[peer_number % len(MARKS)]
    return f'<path d="M{x:.0f} {y:.0f}{path}" fill="{colour}"/>'


def draw(results: Results) -> str:
    rows, peers = results.large[::-1], results.peers
    highest = max((row.share or 0) / min(1, row.lead_over_best or 1) for row in rows)
    quarters = max(4, math.ceil(4 * highest))
    scale = PLOT_WIDTH * 4 / quarters
    width, height = LEFT + PLOT_WIDTH + RIGHT, TOP + ROW_HEIGHT * len(rows) + 8

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(12, 16, f"Speed as a share of a plain copy's. {results.devices[0]}"),
        bar(LEFT, 40, 14),
        text(LEFT + 20, 40, "restride"),
    ]
    for number, peer in enumerate(peers):
        x = LEFT + 110 * (number + 1)
        parts += [mark(x, 40, number), text(x + 10, 40, peer)]
    for quarter in range(0, quarters + 1, math.ceil(quarters / 10)):
        at = LEFT + scale * quarter / 4
        colour = "#555" if quarter == 4 else "#ddd"
        parts.append(f'<path d="M{at:.0f} {TOP - 10}V{height - 12}" stroke="{colour}"/>')
        parts.append(text(at, TOP - 20, f"{25 * quarter}%", "middle"))
    for position, row in enumerate(rows):
        y, share = TOP + ROW_HEIGHT * position, row.share or 0
        parts += [text(LEFT - 8, y, row.name, "end"), bar(LEFT, y, scale * share)]
        for peer, lead in row.leads.items():
            parts.append(mark(LEFT + scale * share / lead, y, peers.index(peer)))
    return "\n".join([*parts, "</svg>", ""])
