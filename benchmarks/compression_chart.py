"""Quality against speed as an SVG with a panel for each compression, from a run's JSON."""

from html import escape
from math import ceil, floor, log10

from benchmarks.matrix.heat_map import text

COLUMNS, LEFT, TOP, WIDTH, HEIGHT, ACROSS, DOWN = 2, 56, 82, 360, 170, 420, 228
COLORS = {"blitd": "#1f6fd6", "ISPC": "#777"}


def quality_against_speed(run):
    height = TOP + DOWN * ceil(len(run["compressions"]) / COLUMNS) - 20
    title = f"PSNR in dB against megatexels a second, for {run['side']}² of photographs"
    legend = f"Blue is blitd on {run['device']}. Grey is ispc_texcomp on {run['cores']} cores."
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{ACROSS * COLUMNS + 20}"'
        f' height="{height}" font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>',
        text(12, 44, legend, "start"),
    ]
    for n, (compression, encoders) in enumerate(run["compressions"].items()):
        left, top = LEFT + ACROSS * (n % COLUMNS), TOP + DOWN * (n // COLUMNS)
        parts += [
            f'<g transform="translate({left} {top})">',
            f'<text y="-8" font-weight="bold">{compression.upper()}</text>',
            *panel(encoders, run["side"] ** 2),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])


def panel(encoders, texels):
    """Speed is on a logarithmic scale."""
    curves = {
        encoder: {name: (log10(texels / ms / 1000), db) for name, (ms, db) in points.items()}
        for encoder, points in encoders.items()
    }
    speeds, qualities = zip(*(it for each in curves.values() for it in each.values()), strict=True)
    slowest, quickest = floor(min(speeds) - 0.15), ceil(max(speeds) + 0.15)
    margin = (max(qualities) - min(qualities)) / 5 + 0.2
    worst, best = floor(min(qualities) - margin), ceil(max(qualities) + margin)

    def x_of(speed):
        return round(WIDTH * (speed - slowest) / (quickest - slowest))

    def y_of(quality):
        return round(HEIGHT * (best - quality) / (best - worst))

    for speed in range(slowest, quickest + 1):
        yield f'<path d="M{x_of(speed)} 0v{HEIGHT}" stroke="#e6e6e6"/>'
        yield text(x_of(speed), HEIGHT + 16, f"{10**speed:g}")
    for quality in range(worst, best + 1, ceil((best - worst) / 8)):
        yield f'<path d="M0 {y_of(quality)}h{WIDTH}" stroke="#e6e6e6"/>'
        yield text(-6, y_of(quality) + 4, str(quality), "end")
    for encoder, curve in curves.items():
        places = {name: (x_of(speed), y_of(quality)) for name, (speed, quality) in curve.items()}
        line, color = " ".join(f"{x},{y}" for x, y in places.values()), COLORS[encoder]
        yield f'<g fill="{color}" font-size="11">'
        yield f'<polyline points="{line}" fill="none" stroke="{color}"/>'
        for name, (x, y) in places.items():
            # Slanted, the names of close points do not overlap.
            offset, anchor = (7, "start") if encoder == "blitd" else (-7, "end")
            yield f'<g transform="translate({x} {y}) rotate(-40)"><circle r="3.5"/>'
            yield text(offset, 4, name or encoder, anchor) + "</g>"
        yield "</g>"
