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
// How many rows early the source is asked for.
#define AHEAD 4

typedef struct {
    uint4 pieces[PIECES];
    // A bit for each column that is a zero from beyond an edge.
    uint zeros;
} Row;

INLINE uint4 bits_in(const Row *row, int column) {
    const int i = UNUSED + column;
    return texel_in(row->pieces[i / SRC_PIECE], i % SRC_PIECE, SRC_SIZE);
}

// `beyond` has the folded columns by how far they lie from the box, which is from -REACH_X on.
INLINE Row load_row(global const uchar *src, int left, int wanted_y, local const int *beyond,
                    uint4 size, long step, uint edge) {
    Row row = {{0}, 0};
    const int width = size.x, y = folded(wanted_y, size.y, edge);
    src += GREATER(y, 0) * step;
#ifdef __NV_CL_C_VERSION
    // Registers leave room for too few work-items to keep the memory busy by their loads alone.
    global const uchar *later = src + AHEAD * step + (long)left * SRC_SIZE;
    if (GREATER(y, 0) + AHEAD < (int)size.y)
        __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(later));
#endif
    if (y >= 0 && left >= HALO && left + STRIP + HALO <= width) {
        src += (long)left * SRC_SIZE;
        EACH(i, PIECES) row.pieces[i] = load_piece(src + (i * SRC_PIECE - HALO) * SRC_SIZE);
        return row;
    }
    // Without a branch, so that these loads too wait for memory together.
    EACH(column, COLUMNS) {
        const int i = UNUSED + column, wanted = left - REACH_X + column;
        const int inside = CLAMPED(wanted, 0, width - 1);
        const int other = beyond[REACH_X + wanted - inside];
        const int x = wanted == inside ? wanted : other, kept = ~(x | y) >> 31;
        const uint4 bits = load_bits(src + (long)(x & kept) * SRC_SIZE, SRC_FORMAT) & kept;
        uint4 *piece = row.pieces + i / SRC_PIECE;
        *piece = with_texel(*piece, bits, i % SRC_PIECE, SRC_SIZE);
        row.zeros |= ~kept & 1u << column;
    }
    return row;
}

INLINE bool is_missing_in(const Row *row, int column, const Pass *pass) {
    const bool is_zero = HAS_NODATA && row->zeros >> column & 1;
    return bits_are_missing(bits_in(row, column), pass) && !is_zero;
}

// Components and tallies each have arrays of their own. With structs or vectors in these loops, a
// build would take many seconds.
#define PLANES COMPONENTS(SRC_FORMAT)

#if REDUCTION == REDUCTION_MEDIAN

// The window's own rows, from the top.
#define PENDING COLUMNS
typedef Value Pending[TAPS_Y][PENDING];

INLINE void shift_in(Pending pending, const Value row[COLUMNS]) {
    EACH(i, TAPS_Y * COLUMNS) {
        const int j = i / COLUMNS, x = i % COLUMNS;
        pending[j][x] = j + 1 < TAPS_Y ? pending[j + 1][x] : row[x];
    }
}

#define IN_WINDOW(pending, x, i) pending[(i) / TAPS_X][(x) + (i) % TAPS_X]

INLINE void slide_tallies(Pending pending, Value done[STRIP], const Value row[COLUMNS],
                          const float *weights) {
    shift_in(pending, row);
    EACH(x, STRIP) done[x] = 1;
    EACH(i, STRIP * TAPS) done[i / TAPS] &= IN_WINDOW(pending, i / TAPS, i % TAPS);
}

INLINE void slide(Pending pending, Value done[STRIP], const Value row[COLUMNS],
                  const float *weights, bool with_care, const Pending tallies) {
    shift_in(pending, row);
    EACH(x, STRIP) {
        uint keys[TAPS], missing[TAPS];
        EACH(i, TAPS) keys[i] = IN_WINDOW(pending, x, i), missing[i] = IN_WINDOW(tallies, x, i);
        if (with_care) balance(keys, missing);
        done[x] = median_of(keys);
    }
}

#else

// For each row of the window, the results that it and the rows above it have joined.
#define PENDING STRIP
typedef Value Pending[TAPS_Y][PENDING];

#define SLID(total, value, weight) \
    (skips_zeros && (weight) == 0 ? (total) \
                                  : JOINED(total, value, are_tallies ? fabs(weight) : (weight)))

INLINE void join_across(Value across[STRIP], const Value row[COLUMNS], const float *weights,
                        bool skips_zeros, bool are_tallies) {
    EACH(x, STRIP) across[x] = NOTHING;
    EACH(n, TAPS_X * STRIP) {
        const int i = n / STRIP, x = n % STRIP;
        across[x] = SLID(across[x], row[x + i], weights[i]);
    }
}

INLINE void join_row(Pending pending, Value done[STRIP], const Value row[COLUMNS],
                     const float *weights, bool skips_zeros, bool are_tallies) {
#if SEPARABLE
    Value across[STRIP];
    join_across(across, row, weights, skips_zeros, are_tallies);
#endif
    EACH(n, TAPS_Y * STRIP) {
        const int j = TAPS_Y - 1 - n / STRIP, x = n % STRIP;
        Value total = j ? pending[j - 1][x] : NOTHING;
#if SEPARABLE
        total = SLID(total, across[x], weights[TAPS_X + j]);
#else
        EACH(i, TAPS_X) total = SLID(total, row[x + i], weights[j * TAPS_X + i]);
#endif
        pending[j][x] = total;
    }
    EACH(x, STRIP) done[x] = pending[TAPS_Y - 1][x];
}

INLINE void slide_tallies(Pending pending, Value done[STRIP], const Value row[COLUMNS],
                          const float *weights) {
    join_row(pending, done, row, weights, false, true);
}

// A weight of 0 is no tap, and so takes nothing from an infinity.
INLINE void slide(Pending pending, Value done[STRIP], const Value row[COLUMNS],
                  const float *weights, bool with_care, const Pending tallies) {
    const bool skips_zeros = with_care && IS(WEIGHTED) && NUMBER(SRC_FORMAT) == NUMBER_FLOAT;
    join_row(pending, done, row, weights, skips_zeros, false);
}

#endif

// Whether any texel of the row is missing or infinite.
INLINE bool needs_care_in(const Row *row, const Value values[PLANES][COLUMNS], const float *weights,
                          const Pass *pass) {
    uint found = 0;
#if NUMBER(SRC_FORMAT) == NUMBER_FLOAT && REDUCTION == REDUCTION_WEIGHTED && SEPARABLE
    // The sums across show it, and are needed anyway.
    Value across[PLANES][STRIP], zero = 0;
    EACH(c, PLANES) join_across(across[c], values[c], weights, false, false);
    EACH(i, PLANES * STRIP) zero += across[i / STRIP][i % STRIP] * 0;
    found = zero != 0;
#elif NUMBER(SRC_FORMAT) == NUMBER_FLOAT
    // An exponent of all ones carries into the sign. Packed floats are shifted to make room for that.
    const uint shift = PACKING(SRC_FORMAT) != 0;
    const uint exponents = PACKING(SRC_FORMAT) == PACKING_999      ? 0
                           : PACKING(SRC_FORMAT) == PACKING_111110 ? 0xF83E07C0 >> shift
                           : COMPONENT_SIZE(SRC_FORMAT) == 2       ? 0x7C007C00
                                                                   : 0x7F800000;
    const uint ones = exponents & ~(exponents << 1);
    EACH(word, 4 * PIECES) {
        const int in_piece = word % 4 * 4;
        const int start = word / 4 * SRC_BYTES + in_piece - UNUSED * SRC_SIZE;
        if (in_piece < SRC_BYTES && start > -4 && start < COLUMNS * SRC_SIZE)
            found |= (PICK(row->pieces[word / 4], word % 4) >> shift & exponents) + ones;
    }
    found &= exponents + ones;
#endif
    EACH(column, HAS_NODATA ? COLUMNS : 0) found |= is_missing_in(row, column, pass);
    return found;
}

// The tally of the window's rows down to `row`, when none of their texels is missing.
INLINE Value whole_tally(int row, const Weights *weights, const Pass *pass) {
    const Value tally = tally_of(false, pass);
    return IS(WEIGHTED) && tally ? weights->tallies[row] : tally;
}

KERNEL filter_strips(NEIGHBOURHOOD_ARGUMENTS, const Weights weights) {
    local int beyond[2 * REACH_X + STRIP];
    USE_PASS;
    FOR_EACH_SHARED(i, 2 * REACH_X + STRIP) {
        const long nearest = i < REACH_X ? 0 : op.size.x - 1;
        beyond[i] = folded(nearest + i - REACH_X, op.size.x, op.edge);
    }
    WAIT_FOR_GROUP;
    // Bands never cut x, so the strip lies at `left` in the source too.
    const int left = get_global_id(0) * STRIP, top = get_global_id(1) * op.tile_height;
    if (left >= op.extent.x) return;
    const int rows = LESSER(op.tile_height, op.extent.y - top), z = get_global_id(2);
    const int last_row = top + (int)op.start.y + REACH_Y;
    const uint count = op.extent.x - left;
    src += texel_at(pass->src, 0, 0, z + op.start.z);
    dst += texel_at(pass->dst, left, top, z);
    centres += texel_at(op.centres, left, top, z);

    Pending pending[PLANES] = {0}, pending_tallies;
    EACH(i, TAPS_Y * PENDING)
        pending_tallies[i / PENDING][i % PENDING] = whole_tally(i / PENDING, &weights, pass);
    int careful_rows = 0;
    #pragma unroll 1
    for (int y = 1 - TAPS_Y; y < rows; y++) {
        const Row row =
            load_row(src, left, last_row + y, beyond, op.size, pass->src.step_y, op.edge);
        Value values[PLANES][COLUMNS], done[4][STRIP] = {0}, tallies[STRIP];
        EACH(x, COLUMNS) {
            const Values own = values_of(bits_in(&row, x), pass, srgb);
            values[0][x] = own.x;
            if (PLANES > 1) values[1][x] = own.y;
            if (PLANES > 2) values[2][x] = own.z;
            if (PLANES > 3) values[3][x] = own.w;
        }
#if STEPS & STEP_FIND_MISSING
        // It takes that many rows for the tallies to be whole again.
        if (needs_care_in(&row, values, weights.taps, pass)) careful_rows = TAPS_Y + 1;
        if (careful_rows) {
            careful_rows--;
            Value row_tallies[COLUMNS];
            EACH(x, COLUMNS) {
                const bool missing = is_missing_in(&row, x, pass);
                row_tallies[x] = tally_of(missing, pass);
                EACH(c, PLANES) values[c][x] = missing ? NOTHING : values[c][x];
            }
            slide_tallies(pending_tallies, tallies, row_tallies, weights.taps);
            EACH(c, PLANES)
                slide(pending[c], done[c], values[c], weights.taps, true, pending_tallies);
            EACH(i, TO_PARTIALS ? 0 : PLANES * STRIP) {
                const int c = i / STRIP, x = i % STRIP;
                done[c][x] = settled(done[c][x], tallies[x], pass);
            }
        } else
#endif
        {
            EACH(c, PLANES)
                slide(pending[c], done[c], values[c], weights.taps, false, pending_tallies);
            EACH(x, STRIP) tallies[x] = whole_tally(TAPS_Y - 1, &weights, pass);
        }
        if (y < 0) continue;
        Values results[STRIP];
        EACH(x, STRIP) results[x] = (Values)(done[0][x], done[1][x], done[2][x], done[3][x]);
        write_strip(dst, results, tallies, count, centres, pass, srgb);
        dst += pass->dst.step_y, centres += op.centres.step_y;
    }
}
