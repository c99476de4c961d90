// Programs to start from. The first needs no image.

export const WITH_IMAGE = "Exposure and vignette";

export const EXAMPLES = {
  "Julia set": {
    code: `def main(
    c=(-0.78, 0.14),  # -1 to 1
    zoom=1.0,  # 0.5 to 8
    most=200,  # 10 to 500
):
    p = (uv - 0.5) * size / size.y * 2.2 / zoom
    for i in range(most):
        p = vec(p.x * p.x - p.y * p.y, 2 * p.x * p.y) + c
        if dot(p, p) > 256:
            t = sqrt(max(i + 2 - log2(log2(dot(p, p))), 0) / 60)
            hue = 0.5 + 0.5 * cos(t * 5 + vec(3.0, 3.6, 4.4))
            return hue * hue * min(t * 1.5, 1)
    return vec(0, 0, 0.01)
`,
  },
  "Ray-marched shapes": {
    width: 540, height: 360,
    code: `def main(
    turn=0.9,  # 0 to 6.28
    melt=0.35,  # 0.01 to 1
):
    ray = normalize(vec((uv - 0.5) * size / size.y, 1.3))
    p = vec(0, 0, -3.2)
    tilt, d = vec(cos(turn), sin(turn)), 0
    for _ in range(48):
        p += ray * d
        d = scene(p, tilt, melt)
        if d < 0.001 or p.z > 1.5:
            break
    if d > 0.02:
        return vec(0.1, 0.04, 0.2) * (uv.y + 0.1)
    normal = normalize(vec(
        scene(p + (0.01, 0, 0), tilt, melt),
        scene(p + (0, 0.01, 0), tilt, melt),
        scene(p + (0, 0, 0.01), tilt, melt)) - d)
    light = max(dot(normal, normalize(vec(-1, -2, -2))), 0)
    return (0.5 + 0.4 * normal.zxy) * (0.1 + light) + light ** 40


def scene(p, tilt, melt):
    """The distance to a ring that melts into a ball."""
    c, s = tilt
    q = vec(p.x, p.y * c - p.z * s, p.y * s + p.z * c)
    ring = length(vec(length(q.xz) - 0.85, q.y)) - 0.2
    ball = length(p - (0.35, -0.1, 0)) - 0.42
    h = max(melt - abs(ring - ball), 0) / melt
    return min(ring, ball) - h * h * melt / 4
`,
  },
  "Two waves": {
    look: "magma",
    code: `# An expression is a program too. Its free names are arguments.
(sin(length((uv - 0.5) * size + (gap * 200, 0)) * pitch / 3)
 + sin(length((uv - 0.5) * size - (gap * 200, 0)) * pitch / 3))
`,
  },
  [WITH_IMAGE]: {
    code: `def main(
    photo,
    stops=0.5,  # -3 to 3
    saturation=1.2,  # 0 to 2
    vignette=0.8,  # 0 to 1
):
    # An sRGB image is read as linear light.
    color = photo.rgb * exp2(stops)
    grey = dot(color, vec(0.2126, 0.7152, 0.0722))
    shade = 1 - vignette * smoothstep(0.3, 0.7, length(uv - 0.5))
    return mix(grey, color, saturation) * shade
`,
  },
  "Edges": {
    code: `def main(
    photo,
    gain=1.5,  # 0 to 8
    on_white=False,
):
    # Sobel's operator, from the eight neighbours.
    across, down = 0, 0
    for i in range(-1, 2):
        w = 2 - abs(i)
        across += w * (photo.offset(1, i) - photo.offset(-1, i))
        down += w * (photo.offset(i, 1) - photo.offset(i, -1))
    edge = gain * sqrt(across * across + down * down).rgb
    return 1 - edge if on_white else edge
`,
  },
  "Kaleidoscope": {
    code: `def main(
    tex,
    mirrors=6,  # 2 to 16
    turn=0.4,  # 0 to 6.28
    zoom=1.2,  # 0.2 to 4
):
    # A texture is sampled anywhere, through its sampler.
    p = (uv - 0.5) * size / size.y
    wedge = 2 * pi / mirrors
    angle = abs(atan2(p.y, p.x) % wedge - wedge / 2) + turn
    radius = length(p) / zoom
    return tex.sample(0.5 + radius * vec(cos(angle), sin(angle)))
`,
  },
  "Halftone": {
    code: `def main(
    tex,
    pitch=9.0,  # 3 to 40
):
    # Each ink has a screen of dots at an angle of its own.
    return vec(screen(tex, pitch, 0.26).r,
               screen(tex, pitch, 1.31).g,
               screen(tex, pitch, 0.0).b)


def screen(tex, pitch, angle):
    p = turned(uv * size, angle) / pitch
    centre = floor(p) + 0.5
    color = tex.sample(turned(centre * pitch, -angle) / size).rgb
    radius = 0.62 * sqrt(max(1 - linear_to_srgb(color), 0))
    outside = (length(p - centre) - radius) * pitch
    return smoothstep(-0.7, 0.7, outside)


def turned(p, angle):
    s, c = sin(angle), cos(angle)
    return vec(p.x * c - p.y * s, p.x * s + p.y * c)
`,
  },
};
