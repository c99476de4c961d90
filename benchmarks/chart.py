"""Draws docs/performance.svg from the table of GPU kernels in docs/performance.md.

Given a file from --json, it draws that run instead, as docs/matrix-gpu.svg or
docs/compression-cpu.svg, for example.
"""

import argparse
import json
import re
from pathlib import Path

from benchmarks.compression_chart import quality_against_speed
from benchmarks.matrix.heat_map import heat_map

PAGE = Path(__file__).parents[1] / "docs/performance.md"
ROW = re.compile(r"^\| ([^|]+) \| ([\d.]+) ms \| NPP ([\d.]+) ms", re.MULTILINE)
LEFT, WIDEST, TOP, PITCH = 130, 420, 44, 46


def chart():
    rows = [
        (work.replace("`", ""), *map(float, ms))
        for work, *ms in ROW.findall(PAGE.read_text("utf-8"))
    ]
    scale = WIDEST / max(max(ms) for _, *ms in rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="680" height="{TOP + PITCH * len(rows)}"'
        ' font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="24" font-weight="bold">Device time for 16384² texels on an H200</text>',
    ]
    for index, (work, ours, theirs) in enumerate(rows):
        top = TOP + PITCH * index
        parts.append(f'<text x="{LEFT - 10}" y="{top + 21}" text-anchor="end">{work}</text>')
        for y, name, ms, color in (
            (top, "blitd", ours, "#1f6fd6"),
            (top + 17, "NPP", theirs, "#aaa"),
        ):
            width = round(ms * scale)
            parts += [
                f'<rect x="{LEFT}" y="{y}" width="{width}" height="15" fill="{color}"/>',
                f'<text x="{LEFT + width + 6}" y="{y + 12}">{name} {ms:.2f} ms</text>',
            ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path)
    if file := parser.parse_args().results:
        run = json.loads(file.read_text("utf-8"))
        is_matrix = "cells" in run
        name, draw = ("matrix", heat_map) if is_matrix else ("compression", quality_against_speed)
        PAGE.with_name(f"{name}-{run['type']}.svg").write_text(draw(run), "utf-8")
    else:
        PAGE.with_suffix(".svg").write_text(chart(), "utf-8")
