// Takes light from one grid of directions to another, and leaves missing texels out.

typedef struct {
    float4 light;
    float weight;
} Mean;

INLINE void add_texel(Mean *mean, float weight, global const uchar *src, const Sides *sides,
                      Curve srgb, int x, int y, int z) {
    float4 light;
    if (read_light(&light, src, sides, srgb, x, y, z))
        mean->light += weight * light, mean->weight += weight;
}

// The source's texels under one of the destination's, and a margin. It counts in units of which
// both sizes of texel have a whole number.
typedef struct {
    long start, end, texel;
    int first, last;
} Span;

INLINE Span span_under(uint index, long old_size, long new_size, int margin) {
    const long start = GREATER(index * old_size - margin * new_size, 0L);
    const long end = LESSER((index + 1) * old_size + margin * new_size, old_size * new_size);
    return (Span){start, end, new_size, (uint)start / (uint)new_size,
                  (uint)(end - 1) / (uint)new_size};
}

INLINE float covered(Span span, int index) {
    return LESSER(span.end, (index + 1) * span.texel) - GREATER(span.start, index * span.texel);
}

KERNEL shrink(global const uchar *restrict src, global uchar *restrict dst, SIDES) {
    TAKE_TEXEL(x, y, z, sides.dst.extent.x);
    const uint4 from = sides.src.extent, to = sides.dst.extent;
    float4 light;
    // A texel that keeps its size keeps its exact value.
    if (from.x != to.x || from.y != to.y || !read_light(&light, src, &sides, srgb, x, y, z)) {
        Mean mean = {0};
        // Where all are missing, their neighbours fill in.
        for (int margin = 0; margin < 2 && mean.weight == 0; margin++) {
            const Span across = span_under(x, from.x, to.x, margin);
            const Span down = span_under(y, from.y, to.y, margin);
            for (int j = down.first; j <= down.last; j++) {
                float row = covered(down, j) / ((float)from.x * from.y);
                if (!sides.src.is_cube) row *= sinpi((j + 0.5f) / from.y);
                for (int i = across.first; i <= across.last; i++) {
                    float weight = row * covered(across, i);
                    if (sides.src.is_cube)
                        weight *= density_at(face_point(i + 0.5f, j + 0.5f, from.x));
                    add_texel(&mean, weight, src, &sides, srgb, i, j, z);
                }
            }
        }
        light = mean.light / mean.weight;
    }
    write_light(light, dst, &sides, srgb, x, y, z);
}

INLINE int floored(float value) {
    return (int)value - ((int)value > value);
}

// A tap has a little weight even at the filter's rim, so that it can fill in for a missing one.
INLINE float tent(float distance) {
    return GREATER(1 - GREATER(distance, -distance), 0x1p-40f);
}

INLINE float beyond_centres(float position, int side) {
    return GREATER(GREATER(-position, position - (side - 1)), 0);
}

INLINE void probe_cube(Mean *mean, float3 point, int layer, global const uchar *src,
                       const Sides *sides, Curve srgb) {
    const int side = sides->src.extent.x;
    const float u = (point.x + 1) * side / 2 - 0.5f, v = (point.y + 1) * side / 2 - 0.5f;
    // As in a sampler, the three texels at a corner of the cube share the weight of a fourth.
    const float share = beyond_centres(u, side) * beyond_centres(v, side) / 3;
    for (int corner = 0; corner < 4; corner++) {
        const int i = floored(u) + corner % 2, j = floored(v) + corner / 2;
        if (is_off_face(i, side) && is_off_face(j, side)) continue;
        const int3 texel = over_edge(i, j, layer, side);
        const float weight = tent(u - i) * tent(v - j) + share;
        add_texel(mean, weight, src, sides, srgb, texel.x, texel.y, texel.z);
    }
}

// Towards the poles a panorama's columns narrow, so the filter widens to reach the next probes.
#define WIDEST_REACH 32.0f

INLINE void probe_panorama(Mean *mean, float3 point, int layer, float spacing,
                           global const uchar *src, const Sides *sides, Curve srgb) {
    const int width = sides->src.extent.x, height = sides->src.extent.y;
    const float3 direction = cube_direction(point, layer);
    const float u = longitude_of(direction) * width - 0.5f;
    const float v = colatitude_of(direction) * height - 0.5f;
    const float girth = 2 * M_PI_F * off_axis(direction);
    const float reach = CLIPPED(2 * spacing * width / girth, 1.0f, WIDEST_REACH);
    const float weight = density_at(point) / reach;
    const int top = floored(v), first = floored(u - reach) + 1;
    int column = first < 0 ? width - 1 - (-1 - first) % width : first;
    for (int i = first; i <= u + reach; i++) {
        for (int j = top; j < top + 2; j++)
            add_texel(mean, weight * tent((u - i) / reach) * tent(v - j), src, sides, srgb, column,
                      CLAMPED(j, 0, height - 1), layer / FACES);
        column = column + 1 < width ? column + 1 : 0;
    }
}

KERNEL reproject(global const uchar *restrict src, global uchar *restrict dst, SIDES,
                 const uint probes) {
    TAKE_TEXEL(x, y, z, sides.dst.extent.x);
    const float side = sides.dst.extent.x * probes;
    Mean mean = {0};
    for (uint j = y * probes; j < (y + 1) * probes; j++) {
        for (uint i = x * probes; i < (x + 1) * probes; i++) {
            const float3 point = face_point(i + 0.5f, j + 0.5f, side);
            if (sides.src.is_cube) probe_cube(&mean, point, z, src, &sides, srgb);
            else probe_panorama(&mean, point, z, 2 / side, src, &sides, srgb);
        }
    }
    write_light(mean.light / mean.weight, dst, &sides, srgb, x, y, z);
}
