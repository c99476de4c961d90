// What the kernels of `convolve` and `rank` share: their arguments, and what lies beyond an edge.

#define NEIGHBOURHOOD_ARGUMENTS \
    global const uchar *restrict src, global uchar *restrict dst, \
    global const uchar *restrict centres, global const float *restrict curve, \
    const Neighbourhood op

// The index inside the box that `i` stands for, or -1 for a zero. It may be many boxes away.
INLINE long folded(long i, long size, uint edge) {
    if (i >= 0 && i < size) return i;
    if (edge == EDGE_ZERO) return -1;
    // No window reaches nearly so far, and a GPU divides 32 bits much sooner than 64.
    const uint length = LESSER(size, 1 << 20), beyond = i < 0 ? -1 - i : i - size;
    uint inward = 0;
    if (edge == EDGE_REPEAT) return i < 0 ? size - 1 - beyond % length : beyond % length;
    if (edge != EDGE_CLAMP_TO_EDGE) {
        const uint skipped = edge == EDGE_MIRRORED_101, period = GREATER(2 * (length - skipped), 1);
        inward = (beyond + skipped) % period;
        if (inward >= length) inward = period - inward - !skipped;
    }
    return i < 0 ? inward : size - 1 - inward;
}

// A zero is never missing. It has been through the passes `before` this one, as all else has.
INLINE Tap zero_tap(float before, const Pass *pass) {
    const Value tally = tally_of(false, pass);
    return (Tap){(Values)(RANKS ? key_of(0, SRC_FORMAT) : 0),
                 IS(WEIGHTED) && tally ? before : tally};
}
