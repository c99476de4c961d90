// A CPU's work-item goes down a tile, with the source rows that its window covers in a ring.
//
// Whatever the window, a tap is then only a place in those rows, and a whole row of results is
// joined from a list of such places. See rows_cpu.cl.

// How many rows early the source is asked for. A tile's are too short for the processor to guess.
#define AHEAD 2

// A tap whose weight is 0 reads `zeros`, and so takes nothing from an infinity.
INLINE void join_taps(Kept *restrict to, ulong length, const Kept **taps, uint count,
                      global const float *weights, bool are_tallies, const Kept *zeros) {
    float own[MOST_TAPS];
    for (uint tap = 0; IS(WEIGHTED) && tap < count; tap++) {
        own[tap] = are_tallies ? GREATER(weights[tap], -weights[tap]) : weights[tap];
        if (own[tap] == 0) taps[tap] = zeros;
    }
    for (ulong i = 0; i < length; i += BLOCK) {
        Lanes totals[4];
        #pragma unroll
        for (uint n = 0; n < 4; n++) totals[n] = (Lanes)(Kept)NOTHING;
        for (ulong tap = 0; tap < count; tap++) {
            #pragma unroll
            for (uint n = 0; n < 4; n++) {
                const Lanes lanes = LANES_AT(taps[tap] + i + n * LANES);
                totals[n] = JOINED(totals[n], lanes, own[tap]);
            }
        }
        #pragma unroll
        for (uint n = 0; n < 4; n++) LANES_AT(to + i + n * LANES) = totals[n];
    }
}

// The rows of a window's values, or of its tallies.
typedef struct {
    const Kept *rows;
    ulong pitch;
    uint count, top;
} Ring;

INLINE const Kept *row_in(Ring ring, uint row) {
    const uint place = ring.top + row;
    return ring.rows + (place < ring.count ? place : place - ring.count) * ring.pitch;
}

INLINE void join_window(Kept *restrict to, ulong width, Ring ring, uint columns, bool is_separable,
                        global const float *weights, bool are_tallies, const Kept *zeros,
                        Kept *spare) {
    const Kept *taps[MOST_TAPS];
    // Along an axis with one tap, the weight is 1.
    if (is_separable && ring.count > 1) {
        for (uint j = 0; j < ring.count; j++) taps[j] = row_in(ring, j);
        join_taps(columns > 1 ? spare : to, (width + columns - 1) * FLOATS, taps, ring.count,
                  weights + columns, are_tallies, zeros);
        if (columns == 1) return;
        ring = (Ring){spare, 0, 1, 0};
    }
    for (uint j = 0; j < ring.count; j++)
        for (uint i = 0; i < columns; i++) taps[j * columns + i] = row_in(ring, j) + i * FLOATS;
    join_taps(to, width * FLOATS, taps, ring.count * columns, weights, are_tallies, zeros);
}

#if REDUCTION == REDUCTION_MEDIAN
INLINE void load_window(Lanes window[TAPS], Ring ring, ulong at) {
    #pragma unroll
    for (uint i = 0; i < TAPS; i++)
        window[i] = LANES_AT(row_in(ring, i / TAPS_X) + at + i % TAPS_X * FLOATS);
}

INLINE void take_medians(Kept *restrict to, ulong width, Ring values, Ring tallies,
                         bool with_tallies) {
    for (ulong i = 0; i < width * FLOATS; i += LANES) {
        Lanes keys[TAPS], missing[TAPS];
        load_window(keys, values, i);
        if (with_tallies) load_window(missing, tallies, i), balance(keys, missing);
        LANES_AT(to + i) = median_of(keys);
    }
}
#endif

// Reads `count` columns from `left` on, any of which may lie beyond an edge, as `read_row` does.
// A null row is all zeros.
INLINE bool read_columns(global const uchar *row, long left, ulong count, long size, uint edge,
                         Tap zero, Kept *values, Kept *tallies, bool with_tallies, const Pass *pass,
                         Curve srgb) {
    for (ulong done = 0, run; done < count; done += run) {
        const long x = folded(left + done, size, edge);
        const ulong at = done * FLOATS;
        run = x >= 0 && x == left + (long)done ? LESSER(count - done, (ulong)(size - x)) : 1;
        if (!row || x < 0) {
            for (ulong i = at; i < at + run * FLOATS; i++)
                values[i] = zero.values.x, tallies[i] = zero.tally;
        } else if (!read_row(row + x * pass->src.step_x, run, values + at, tallies + at,
                             with_tallies, pass, srgb)) {
            return false;
        }
    }
    return true;
}

KERNEL filter_rows(NEIGHBOURHOOD_ARGUMENTS, global const float *restrict weights) {
    USE_PASS;
    const ulong left = get_global_id(0) * op.tile_width, z = get_global_id(2);
    const ulong width = LESSER(op.tile_width, op.extent.x - left), columns = width + op.taps.x - 1;
    const long first_column = (long)left + op.start.x - op.taps.x / 2;
    const long first_row = (long)op.start.y - op.taps.y / 2;
    const long size = pass->src.step_x, step = pass->src.step_y;
    long top = get_global_id(1) * op.tile_height;
    const long bottom = LESSER(top + op.tile_height, op.extent.y);
    const Tap zero = zero_tap(op.before, pass);
    src += texel_at(pass->src, 0, 0, z + op.start.z);

    // The first half has the values, and the second their tallies.
    Kept rings[RING_BYTES / VALUE_SIZE + 2 * BLOCK] __attribute__((aligned(64)));
    ROW(zeros); ROW(spare); ROW(values); ROW(tallies);
    // Decoding may write up to three values beyond a row.
    const ulong pitch = (columns * FLOATS + 3 + LANES - 1) / LANES * LANES;
    const ulong half_way = op.taps.y * pitch;
    // What an earlier kernel left beyond the rows' ends could be subnormal, and so slow.
    for (ulong i = 0; !RANKS && i < pitch + BLOCK; i++) zeros[i] = spare[i] = 0;
    for (ulong i = 0; !RANKS && i < (MAY_MISS(pass) ? 2 : 1) * half_way + BLOCK; i++) rings[i] = 0;

    // At a texel that may be missing, the rest of the tile begins again with tallies.
    for (bool with_tallies = NEEDS_TALLIES(pass); top < bottom; with_tallies = MAY_MISS(pass)) {
        Ring ring = {rings, pitch, op.taps.y, 0};
        for (long next = top; top < bottom; next++) {
            const long y = folded(first_row + next, op.size.y, op.edge);
            Kept *newest = rings + ring.top * pitch;
            for (ulong i = left * size; y + AHEAD < op.size.y && i < (left + width) * size; i += 64)
                __builtin_prefetch(src + (y + AHEAD) * step + i, 0, 2);
            if (!read_columns(y < 0 ? 0 : src + y * step, first_column, columns, op.size.x, op.edge,
                              zero, newest, newest + half_way, with_tallies, pass, srgb))
                break;
            ring.top = ring.top + 1 < ring.count ? ring.top + 1 : 0;
            if (next - top < ring.count - 1) continue;

            const Ring tally_ring = {rings + half_way, pitch, ring.count, ring.top};
#if REDUCTION == REDUCTION_MEDIAN
            take_medians(values, width, ring, tally_ring, with_tallies);
#else
            join_window(values, width, ring, op.taps.x, op.is_separable, weights, false, zeros,
                        spare);
#endif
            if (with_tallies)
                join_window(tallies, width, tally_ring, op.taps.x, op.is_separable, weights, true,
                            zeros, spare);
            write_row(dst + texel_at(pass->dst, left, top, z), pass->dst.step_x, width, values,
                      tallies, with_tallies, centres + texel_at(op.centres, left, top, z), pass,
                      srgb);
            top++;
        }
    }
}
