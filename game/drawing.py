"""Where things go in the pages' SVG figures. x is in percent, so text keeps its size on a phone."""

import math
from collections.abc import Sequence
from itertools import accumulate, count
from random import Random
from typing import Any

from game.rules.explaining import Spans, children

LEVEL_HEIGHT = 104
MOST_SAPLINGS = 90
CURVE_SERIES = ("shadow", "ensemble", "human")


def tree_layout(root: dict[str, Any], depth: float = math.inf) -> dict[str, Any]:
    """Leaves evenly spaced from low to high, each split centred above its children."""
    nodes: list[dict[str, Any]] = []
    branches: list[dict[str, Any]] = []
    places = count()

    def place(node: dict[str, Any], level: int, spans: Spans) -> dict[str, Any]:
        placed = {**node, "y": 26 + level * LEVEL_HEIGHT, "level": level}
        if "gene" in node and level < depth:
            sides: list[dict[str, Any]] = [
                {
                    "from": placed,
                    "to": place(child, level + 1, own),
                    "label": _label(*own[node["gene"]]),
                }
                for child, own in children(node, spans)
            ]
            placed["x"] = sum(side["to"]["x"] for side in sides) / 2
            branches.extend(sides)
        else:
            placed |= {"gene": None, "x": next(places) + 0.5}
        nodes.append(placed)
        return placed

    place(root, 0, {})
    leaves = next(places)
    for node in nodes:
        node["x"] = round(100 * node["x"] / leaves, 2)
    lines = []
    for branch in branches:
        top, end = branch["from"], branch["to"]
        middle = end["y"] - LEVEL_HEIGHT // 2
        branch |= {"level": end["level"], "x": end["x"], "y": middle + 11}
        lines.append((end["level"], top["x"], top["y"], middle - 14, end["x"], end["y"]))
    height = max(node["y"] for node in nodes) + 62
    return {
        "nodes": nodes,
        "branches": branches,
        "lines": tuple(lines),
        "height": height,
        "leaves": leaves,
    }


def _label(low: int, high: int) -> str:
    if low == 0:
        return f"bottom {high}%"
    return (
        f"top {100 - low}%" if high == 100 else f"{low}–{high}%" if low < high else f"near {low}%"
    )


def stacked(percents: Sequence[int]) -> list[dict[str, float]]:
    """Class shares side by side. Coarse ones need not sum to 100, so they are stretched to fit."""
    total = max(sum(percents), 1)
    starts = accumulate(percents, initial=0)
    return [
        {"x": round(100 * start / total, 1), "width": round(100 * own / total, 1), "percent": own}
        for own, start in zip(percents, starts, strict=False)
    ]


def curve_layout(curve: Sequence[dict[str, float]], levels: Sequence[float]) -> dict[str, Any]:
    """AUC against hands on a log scale. `levels` are the automated forests' scores."""
    points = [point for point in curve if point["hands"]]
    scores = [point[key] for point in points for key in CURVE_SERIES] + list(levels)
    step = 0.05 if max(scores) - min(scores) < 0.25 else 0.1
    low = math.floor(min(scores) / step)
    high = max(low + 1, math.ceil(max(scores) / step))
    most = max(points[-1]["hands"], 5)

    def x(hands: float) -> float:
        return round(100 * math.log(hands) / math.log(most), 2)

    def y(auc: float) -> float:
        return round(100 * (high - auc / step) / (high - low), 2)

    multiples = (1, 2, 5) if most < 500 else (1,)
    ticks = [multiple * 10**power for power in range(8) for multiple in multiples]
    return {
        "series": [
            {
                "key": key,
                "points": " ".join(f"{x(p['hands'])},{y(p[key])}" for p in points),
                "x": x(points[-1]["hands"]),
                "y": y(points[-1][key]),
            }
            for key in CURVE_SERIES
        ],
        "levels": [y(level) for level in levels],
        "x_ticks": [(tick, x(tick)) for tick in ticks if tick <= most],
        "y_ticks": [(tick * step, y(tick * step)) for tick in range(low, high + 1)],
    }


def saplings(n_hands: int) -> list[dict[str, Any]]:
    """A tree for each hand, up to a limit, each keeping its place as the forest grows."""
    rng = Random(7)
    golden = (math.sqrt(5) - 1) / 2
    trees = [
        {
            "x": round(3 + 94 * ((0.5 + number * golden) % 1), 2),
            "size": rng.randint(40, 64) if number else 72,
            "shape": rng.choice(("pine", "oak", "poplar")),
            "shade": rng.randrange(3),
            "newest": number == n_hands - 1,
        }
        for number in range(min(n_hands, MOST_SAPLINGS))
    ]
    return sorted(trees, key=lambda tree: (tree["newest"], -tree["size"]))
