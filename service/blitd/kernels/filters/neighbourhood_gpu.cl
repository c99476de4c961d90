// A GPU's work-item slides a small window down a strip, and keeps all that it needs in registers.
//
// Each source row is decoded once and joins the TAPS_Y results that it is a tap of. Only while the
// window covers a texel that is missing or infinite is that done `with_care`, and with tallies.

#define REACH_X (TAPS_X / 2)
#define REACH_Y (TAPS_Y / 2)
#define COLUMNS (STRIP + 2 * REACH_X)
// Whole pieces are loaded on each side of the strip, of which the outermost texels may go unused.
#define HALO ((REACH_X + SRC_PIECE - 1) / SRC_PIECE * SRC_PIECE)
#define PIECES ((STRIP + 2 * HALO) / SRC_PIECE)
#define UNUSED (HALO - REACH_X)
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

typedef struct {
    uint4 pieces[PIECES];
    // A bit for each column that is a zero from beyond an edge.
    uint zeros;
} Row;

INLINE uint4 bits_in(const Row *row, int column) {
    const int i = UNUSED + column;
    return texel_in(row->pieces[i / SRC_PIECE], i % SRC_PIECE, SRC_SIZE);
}

// `beyond` has the folded columns: those before the box, and then those after it.
INLINE Row load_row(global const uchar *src, int left, int y, local const int *beyond, uint4 size,
                    uint edge, const Pass *pass) {
    Row row = {{0}, 0};
    y = folded(y, size.y, edge);
    src += y * pass->src.step_y;
    if (y >= 0 && left >= HALO && left + STRIP + HALO <= size.x) {
        src += (long)left * SRC_SIZE;
        EACH(i, PIECES) row.pieces[i] = load_piece(src + (i * SRC_PIECE - HALO) * SRC_SIZE);
#if defined(__NV_CL_C_VERSION) && AHEAD
        // Registers leave room for too few work-items to keep the memory busy by their loads alone.
        if (y + AHEAD < size.y) __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(src + AHEAD * pass->src.step_y));
#endif
        return row;
    }
    EACH(column, COLUMNS) {
        const int i = UNUSED + column, wanted = left - REACH_X + column, width = size.x;
        const int x = wanted < 0        ? beyond[REACH_X + wanted]
                      : wanted >= width ? beyond[REACH_X + wanted - width]
                                        : wanted;
        const bool is_zero = x < 0 || y < 0;
        const uint4 bits = is_zero ? 0 : load_bits(src + (long)x * SRC_SIZE, SRC_FORMAT);
        row.pieces[i / SRC_PIECE] = with_texel(row.pieces[i / SRC_PIECE], bits, i % SRC_PIECE, SRC_SIZE);
        row.zeros |= (uint)is_zero << column;
    }
    return row;
}

INLINE bool is_missing_in(const Row *row, int column, const Pass *pass) {
    return bits_are_missing(bits_in(row, column), pass) && !(HAS_NODATA && row->zeros >> column & 1);
}

INLINE bool needs_care_in(const Row *row, const Pass *pass) {
    uint found = 0;
    if (NUMBER(SRC_FORMAT) == NUMBER_FLOAT) {
        // An exponent of all ones carries into the sign.
        const uint exponents = COMPONENT_SIZE(SRC_FORMAT) == 2 ? 0x7C007C00 : 0x7F800000;
        const uint ones = exponents & ~(exponents << 1);
        EACH(word, 4 * PIECES) {
            const int start = word / 4 * SRC_BYTES + word % 4 * 4;
            if (word % 4 * 4 < SRC_BYTES && start + 4 > UNUSED * SRC_SIZE && start < (UNUSED + COLUMNS) * SRC_SIZE)
                found |= (PICK(row->pieces[word / 4], word % 4) & exponents) + ones;
        }
        found &= exponents + ones;
    }
    EACH(column, HAS_NODATA ? COLUMNS : 0) found |= is_missing_in(row, column, pass);
    return found;
}

INLINE Tap slid(Tap total, Tap tap, float weight, bool with_care) {
    if (with_care) return joined(total, tap, weight);
    return (Tap){JOINED(total.values, tap.values, weight), total.tally};
}

#if REDUCTION == REDUCTION_MEDIAN

// The window's own rows, from the top.
typedef Tap Pending[TAPS_Y][COLUMNS];

INLINE void slide(Pending pending, Tap done[STRIP], const Tap taps[COLUMNS], const Weights *weights,
                  bool with_care) {
    EACH(j, TAPS_Y) EACH(x, COLUMNS) {
        const Tap tap = j + 1 < TAPS_Y ? pending[j + 1][x] : taps[x];
        pending[j][x].values = tap.values;
        if (with_care) pending[j][x].tally = tap.tally;
    }
    EACH(x, STRIP) {
        uint tallies[TAPS], middles[4] = {0}, tally = 1;
        EACH(i, TAPS) tally &= tallies[i] = pending[i / TAPS_X][x + i % TAPS_X].tally;
        EACH(component, COMPONENTS(SRC_FORMAT)) {
            uint keys[TAPS];
            EACH(i, TAPS) keys[i] = PICK(pending[i / TAPS_X][x + i % TAPS_X].values, component);
            if (with_care) balance(keys, tallies);
            middles[component] = median_of(keys);
        }
        done[x] = (Tap){(uint4)(middles[0], middles[1], middles[2], middles[3]), tally};
    }
}

#else

// For each row of the window, the results that it and the rows above it have joined.
typedef Tap Pending[TAPS_Y][STRIP];

INLINE void slide(Pending pending, Tap done[STRIP], const Tap taps[COLUMNS], const Weights *weights,
                  bool with_care) {
    EACH(x, STRIP) {
        Tap across = NO_TAP;
        EACH(i, SEPARABLE ? TAPS_X : 0) across = slid(across, taps[x + i], weights->taps[i], with_care);
        EACH(n, TAPS_Y) {
            const int j = TAPS_Y - 1 - n;
            Tap total = j ? pending[j - 1][x] : NO_TAP;
            if (SEPARABLE) total = slid(total, across, weights->taps[TAPS_X + j], with_care);
            EACH(i, SEPARABLE ? 0 : TAPS_X)
                total = slid(total, taps[x + i], weights->taps[j * TAPS_X + i], with_care);
            pending[j][x].values = total.values;
            if (with_care) pending[j][x].tally = total.tally;
        }
        done[x] = pending[TAPS_Y - 1][x];
    }
}

#endif

// The tally of the window's rows down to `row`, when none of their texels is missing.
INLINE Value whole_tally(int row, const Weights *weights, const Pass *pass) {
    const Value tally = tally_of(false, pass);
    return IS(WEIGHTED) && tally ? weights->tallies[row] : tally;
}

INLINE void take_row(const Row *row, Pending pending, Tap done[STRIP], Result results[STRIP],
                     const Weights *weights, bool with_care, const Pass *pass, Curve srgb) {
    Tap taps[COLUMNS];
    EACH(x, COLUMNS)
        taps[x] = tap_of(bits_in(row, x), with_care && is_missing_in(row, x, pass), pass, srgb);
    slide(pending, done, taps, weights, with_care);
    EACH(x, STRIP) {
        if (!with_care) done[x].tally = whole_tally(TAPS_Y - 1, weights, pass);
        results[x] = with_care ? result_of(done[x], pass) : (Result){done[x].values, false};
    }
}

KERNEL filter_strips(NEIGHBOURHOOD_ARGUMENTS, const Weights weights) {
    local int beyond[2 * REACH_X + STRIP];
    USE_PASS;
    FOR_EACH_SHARED(i, 2 * REACH_X + STRIP)
        beyond[i] = folded((long)i - REACH_X + (i < REACH_X ? 0 : op.size.x), op.size.x, op.edge);
    WAIT_FOR_GROUP;
    // Passes along x are never cut into bands, so the strip lies at `left` in the source too.
    const int left = get_global_id(0) * STRIP, top = get_global_id(1) * op.tile_height;
    if (left >= op.extent.x) return;
    const int rows = LESSER(op.tile_height, op.extent.y - top), z = get_global_id(2);
    const int first_row = top + (int)op.start.y + REACH_Y;
    const uint count = op.extent.x - left;
    src += texel_at(pass->src, 0, 0, z + op.start.z);
    dst += texel_at(pass->dst, left, top, z);
    centres += texel_at(op.centres, left, top, z);

    Pending pending;
    EACH(j, TAPS_Y) EACH(x, (int)(sizeof pending[0] / sizeof(Tap)))
        pending[j][x] = (Tap){(Values)NOTHING, whole_tally(j, &weights, pass)};
    int careful_rows = 0;
    Row next = {{0}, 0};
    #pragma unroll 1
    for (int y = 1 - EARLY - TAPS_Y; y < rows; y++) {
#if EARLY
        // A row is loaded one turn before it is used.
        const Row row = next;
        next = load_row(src, left, first_row + y + 1, beyond, op.size, op.edge, pass);
        if (y == -TAPS_Y) continue;
#else
        const Row row = load_row(src, left, first_row + y, beyond, op.size, op.edge, pass);
#endif
        Tap done[STRIP];
        Result results[STRIP];
        if (MAY_MISS(pass) && needs_care_in(&row, pass)) careful_rows = TAPS_Y + 1;
        if (careful_rows) {
            take_row(&row, pending, done, results, &weights, true, pass, srgb);
            careful_rows--;
        } else {
            take_row(&row, pending, done, results, &weights, false, pass, srgb);
        }
        if (y < 0) continue;
        if (TO_PARTIALS) store_partials(dst, done, count, pass);
        else write_results(dst, results, count, centres, pass, srgb);
        dst += pass->dst.step_y, centres += op.centres.step_y;
    }
}
