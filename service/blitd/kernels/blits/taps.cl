// Which source texels a destination texel takes, and how much of each. axes.py has the Axis.
//
// Places are fixed-point numbers with 32 bits after the point: a float32 would be 5e-4 texels off
// at a width of 16384.

#define ONE (1L << 32)

INLINE long place_of(const Axis *axis, uint i) {
    const ulong low = axis->start_low + (ulong)i * axis->step_low;
    return axis->start + i * axis->step + (low >> 32);
}

// Only a rect OVERHANGS the source. What lies beyond an edge takes the texel at that edge, alone.
INLINE bool is_beyond(const Axis *axis, uint i) {
    return OVERHANGS && (ulong)place_of(axis, i) >> 32 >= axis->size;
}

// The centre of destination texel i, in the source.
INLINE ulong centre_of(const Axis *axis, uint i) {
    const long place = place_of(axis, i);
    if (!is_beyond(axis, i)) return place;
    return place < 0 ? ONE / 2 : ((ulong)axis->size << 32) - ONE / 2;
}

typedef struct {
    long first;
    uint count;
    // From the destination texel's centre to the first tap's.
    long distance;
} Taps;

// Taps beyond an edge are dropped, unless the axis repeats.
INLINE Taps taps_of(const Axis *axis, uint i) {
    const ulong centre = centre_of(axis, i);
    const long whole = centre >> 32, rest = (long)(uint)centre - ONE / 2;
    if (axis->filter == FILTER_NEAREST || is_beyond(axis, i)) return (Taps){whole, 1, 0};
    long first = whole + ((rest - axis->reach + ONE - 1) >> 32);
    long last = whole + ((rest + axis->reach) >> 32);
    if (!axis->period) first = GREATER(first, 0), last = LESSER(last, (long)axis->size - 1);
    return (Taps){first, last - first + 1, (first - whole) * ONE - rest};
}

// sin(πx) / πx, for x ≥ 0. Unlike the driver's sine, this gives the same on every device.
INLINE float sinc(float x) {
    const float shifted = x + 0x1p23f, rest = x - (shifted - 0x1p23f), square = rest * rest;
    const float terms[] = {-2.346081e-3f, 2.614785e-2f, -0.1907518f, 0.8117424f, -1.644934f, 1};
    float near = 1.484288e-4f;
    #pragma unroll
    for (uint i = 0; i < 6; i++) near = near * square + terms[i];
    if (x < 0.5f) return near;
    return (as_uint(shifted) & 1 ? -near : near) * rest / x;
}

INLINE float filter_at(const Axis *axis, Taps taps, uint tap) {
    const long signed_distance = taps.distance + tap * ONE;
    const long distance = GREATER(signed_distance, -signed_distance);
    if (axis->filter == FILTER_BOX) return LESSER((axis->reach - distance + 2) * 0x1p-32f, 1.0f);
    if (axis->filter == FILTER_LINEAR || axis->filter == FILTER_TRIANGLE)
        return (axis->reach - distance + 2) * axis->scale;
    if (axis->filter != FILTER_CUBIC && axis->filter != FILTER_LANCZOS3) return 1;
    const float x = distance * axis->scale;
    // A zero of the filter must stay one, however x was rounded, or an infinity there would count.
    if ((x > 1 - 5e-7f && x < 1 + 5e-7f) || (x > 2 - 1e-6f && x < 2 + 1e-6f)) return 0;
    if (axis->filter == FILTER_LANCZOS3) return sinc(x) * sinc(x * (1 / 3.0f));
    return x < 1 ? (1.5f * x - 2.5f) * x * x + 1 : -0.5f * (x - 1) * (x - 2) * (x - 2);
}

// The weights of all the taps are still to be brought to a sum of 1. They come near it, so that a
// sum overflows only if its mean does.
INLINE float weight_of(const Axis *axis, Taps taps, uint tap) {
    return filter_at(axis, taps, tap) * axis->gain;
}

// The source texel of a tap, which may lie beyond an edge that repeats.
INLINE long index_of(const Axis *axis, Taps taps, uint tap) {
    if (!axis->period) return taps.first + tap;
    const int period = axis->period, index = ((int)(taps.first + tap) % period + period) % period;
    return index < axis->size ? index : period - 1 - index;
}

// A launch makes one part with all its slices, or a run of parts that have one each.
#define PART_ARGUMENTS \
    global const uchar *restrict src, global uchar *restrict dst, \
    global const float *restrict curve, global const Part *restrict run, const Resample op

#if SPECIALISED && !IN_RUN
#define IS_RUN false
#else
#define IS_RUN (run != 0)
#endif
#define USE_PART \
    const Conversion conversion = specialised(op.conversion); \
    const Part part = IS_RUN ? run[get_global_id(2)] : op.part; \
    const uint z = IS_RUN ? 0 : get_global_id(2); \
    USE_CURVE(srgb, curve)
