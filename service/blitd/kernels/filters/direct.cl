// Each texel takes all its taps by itself. This serves any window, format and layout.

// An axis of the source, as one texel's window sees it.
typedef struct {
    long first, size, step;
    uint taps, edge;
} Span;

#define SPAN(axis, i) \
    ((Span){(long)(i) + op.start.axis - op.taps.axis / 2, op.size.axis, pass->src.step_##axis, \
            op.taps.axis, op.edge})

// A null pointer stands for zeros.
INLINE global const uchar *tap_in(global const uchar *line, Span span, uint tap) {
    const long i = folded(span.first + tap, span.size, span.edge);
    return line && i >= 0 ? line + i * span.step : 0;
}

#if REDUCTION == REDUCTION_MEDIAN

// The greatest key that no more than half of them lie below, found a bit at a time.
INLINE uint middle_key(const uint *keys, uint count, uint bits) {
    uint middle = 0;
    for (uint bit = 1u << (bits - 1); bit; bit >>= 1) {
        uint below = 0;
        for (uint i = 0; i < count; i++) below += keys[i] < (middle | bit);
        if (below <= count / 2) middle |= bit;
    }
    return middle;
}

INLINE Tap median_tap(global const uchar *src, Span across, Span down, Span deep, Tap zero,
                      const Pass *pass, Curve srgb) {
    const uint format = SRC_FORMAT;
    uint keys[LARGEST_MEDIAN * LARGEST_MEDIAN * LARGEST_MEDIAN], middles[4] = {0}, count = 0;
    for (int component = 0; component < COMPONENTS(format); component++) {
        count = 0;
        for (uint k = 0; k < deep.taps; k++)
            for (uint j = 0; j < down.taps; j++) {
                global const uchar *row = tap_in(tap_in(src, deep, k), down, j);
                for (uint i = 0; i < across.taps; i++) {
                    global const uchar *at = tap_in(row, across, i);
                    const Tap tap = at ? load_tap(at, pass, srgb) : zero;
                    keys[count] = PICK(tap.values, component);
                    count += !says_missing(tap.tally, pass);
                }
            }
        middles[component] = middle_key(keys, count, component_bits(format, component));
    }
    return (Tap){(uint4)(middles[0], middles[1], middles[2], middles[3]), tally_of(!count, pass)};
}

#endif

INLINE Tap line_tap(global const uchar *line, Span span, global const float *weights, Tap zero,
                    const Pass *pass, Curve srgb) {
    Tap total = NO_TAP;
    if (SPECIALISED && line && span.first >= 0 && span.first + span.taps <= span.size) {
        line += span.first * span.step;
        #pragma unroll 4
        for (uint i = 0; i < span.taps; i++, line += span.step)
            total = joined(total, load_tap(line, pass, srgb), RANKS ? 1 : weights[i]);
        return total;
    }
    for (uint i = 0; i < span.taps; i++) {
        global const uchar *at = tap_in(line, span, i);
        total = joined(total, at ? load_tap(at, pass, srgb) : zero, RANKS ? 1 : weights[i]);
    }
    return total;
}

// Only a median has taps along z; any other window has had its axes exchanged.
KERNEL filter_direct(NEIGHBOURHOOD_ARGUMENTS, global const float *restrict weights) {
    USE_PASS;
    const Tap zero = zero_tap(op.before, pass);
    const uint z = get_global_id(2);
    src += pass->src.offset;
    FOR_EACH_TEXEL(x, y, op.extent) {
        const Span across = SPAN(x, x), down = SPAN(y, y), deep = SPAN(z, z);
#if REDUCTION == REDUCTION_MEDIAN
        const Tap total = median_tap(src, across, down, deep, zero, pass, srgb);
#else
        // The inner loop takes y where x has only one tap, whose weight is then 1.
        const bool is_column = across.taps == 1 && down.taps > 1;
        const Span inner = is_column ? down : across, outer = is_column ? across : down;
        const bool has_factors = op.is_separable && !is_column;
        global const float *line_weights = weights + (op.is_separable && is_column);
        Tap total = NO_TAP;
        for (uint j = 0; j < outer.taps; j++) {
            global const uchar *line = tap_in(src + deep.first * deep.step, outer, j);
            total = joined(total, line_tap(line, inner, line_weights, zero, pass, srgb),
                           !RANKS && has_factors ? weights[inner.taps + j] : 1);
            if (!op.is_separable) line_weights += inner.taps;
        }
#endif
        write_tap(dst + texel_at(pass->dst, x, y, z), total,
                  centres + texel_at(op.centres, x, y, z), pass, srgb);
    }
}
