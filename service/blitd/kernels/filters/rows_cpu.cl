// Rows of texels to rows of values and back, on a CPU. See values.cl.
//
// A row is one run of components. Its tallies are another, which is made only `with_tallies`, and
// so not until a texel is found that may be missing. Rows have room for a block beyond their end.

// Keys are as narrow as the codes, so that a vector holds more of them.
#if RANKS
typedef Code Kept;
#else
typedef Value Kept;
#endif

#define LANES (64 / VALUE_SIZE)
#define BLOCK (4 * LANES)
typedef Kept Lanes __attribute__((ext_vector_type(LANES)));
#define LANES_AT(at) UNALIGNED_IN(private, Lanes, at)
#define ROW(name) Kept name[ROW_BYTES / VALUE_SIZE + BLOCK] __attribute__((aligned(64)))

// Between passes there are always tallies, if texels can be missing at all.
#define NEEDS_TALLIES(pass) (MAY_MISS(pass) && (FROM_PARTIALS || TO_PARTIALS))

// The functions for whole rows weigh by alpha themselves, in vectors.
INLINE Conversion row_conversion(const Pass *pass) {
    return conversion_with(PLAIN_STEPS | (WEIGHS_BY_ALPHA(pass) ? STEP_WEIGH_BY_ALPHA : 0), pass);
}

INLINE bool may_be_missing(Code code, Conversion conversion) {
    const Code sign = (Code)1 << (8 * sizeof(Code) - 1), magnitude = code & ~sign;
    if (NUMBER(SRC_FORMAT) != NUMBER_FLOAT) return code == (Code)conversion.nodata;
    const bool is_nan = magnitude > (Code)(sizeof(Code) == 2 ? 0x7C00 : 0x7F800000);
    return is_nan | (HAS_NODATA && magnitude == (Code)(conversion.nodata & ~sign));
}

INLINE bool may_have_missing(global const uchar *from, ulong width, Conversion conversion) {
    Code found = 0;
    for (ulong i = 0; DOES(FIND_MISSING) && i < width * FLOATS; i++)
        found |= may_be_missing(((global const Code *)from)[i], conversion);
    return found;
}

INLINE void read_values(global const uchar *from, ulong width, Kept *restrict values,
                        const Pass *pass, Curve srgb) {
#if RANKS
    for (ulong i = 0; i < width * FLOATS; i++)
        values[i] = key_of(load_code(from, i, SRC_FORMAT), SRC_FORMAT);
#elif REDUCTION == REDUCTION_EXACT_SUM
    for (ulong i = 0; i < width * FLOATS; i++)
        values[i] = integer_of(load_code(from, i, SRC_FORMAT), SRC_FORMAT);
#else
    const Conversion conversion = row_conversion(pass);
    ulong done = 0;
    for (; !DOES(DECODE) && !DOES(WEIGH_BY_ALPHA) && done + 16 <= width; done += 16) {
        #pragma unroll
        for (ulong i = done * FLOATS; i < (done + 16) * FLOATS; i += 16)
            SIXTEEN_AT(values + i) = load_counts(from, i);
    }
    decode_row(from + done * SRC_SIZE, width - done, values + done * FLOATS, conversion, srgb);
#endif
}

// Gives false, and reads nothing, if the row turns out to need tallies.
INLINE bool read_row(global const uchar *from, ulong width, Kept *restrict values,
                     Kept *restrict tallies, bool with_tallies, const Pass *pass, Curve srgb) {
    if (FROM_PARTIALS) {
        __builtin_memcpy(values, from, width * FLOATS * VALUE_SIZE);
        if (MAY_MISS(pass))
            __builtin_memcpy(tallies, from + pass->src_tallies, width * FLOATS * VALUE_SIZE);
        return true;
    }
    const bool is_suspect = may_have_missing(from, width, conversion_with(STEPS, pass));
    if (is_suspect && !with_tallies) return false;
    read_values(from, width, values, pass, srgb);
    for (ulong i = 0; with_tallies && !is_suspect && i < width * FLOATS; i++)
        tallies[i] = tally_of(false, pass);
    for (ulong x = 0; is_suspect && x < width; x++) {
        const bool missing = bits_are_missing(load_bits(from + x * SRC_SIZE, SRC_FORMAT), pass);
        #pragma unroll
        for (ulong i = x * FLOATS; i < (x + 1) * FLOATS; i++) {
            values[i] = missing ? (Kept)NOTHING : values[i];
            tallies[i] = tally_of(missing, pass);
        }
    }
    return true;
}

INLINE Values values_at(const Kept *at) {
    return (Values)(at[0], FLOATS > 1 ? at[1] : 0, FLOATS > 2 ? at[2] : 0, FLOATS > 3 ? at[3] : 0);
}

// Spoils the values.
INLINE void write_values(global uchar *to, long step, ulong width, Kept *restrict values,
                         global const uchar *centres, const Pass *pass, Curve srgb) {
    const Conversion conversion = row_conversion(pass);
#if RANKS || REDUCTION == REDUCTION_EXACT_SUM
    if (DOES(MOVE) && step == DST_SIZE) {
        for (ulong i = 0; i < width * FLOATS; i++)
            ((global Code *)to)[i] = code_of(values[i], SRC_FORMAT);
        return;
    }
    for (ulong x = 0; x < width; x++)
        store_codes(to + x * step, DST_FORMAT,
                    present_codes(values_at(values + x * FLOATS), 0, pass, srgb));
#else
    const bool is_changed =
        IS(WEIGHTED) && IS_STRAIGHT(pass) && (HAS_SIGNS(pass) || pass->total != 1);
    for (ulong x = 0; is_changed && x < width; x++) {
        const float4 stored = values_at(values + x * FLOATS);
        const float4 color = with_straight_alpha(SWIZZLED(float4, stored, READ_MAP(SRC_FORMAT)),
                                                 centres + x * SRC_SIZE, pass);
        const float4 changed = IN_STORED_ORDER(float4, color, SRC_FORMAT);
        #pragma unroll
        for (uint i = 0; i < FLOATS; i++) values[x * FLOATS + i] = changed[i];
    }
    encode_row(values, width, to, step, conversion, srgb);
#endif
}

INLINE void write_row(global uchar *to, long step, ulong width, Kept *restrict values,
                      const Kept *restrict tallies, bool with_tallies, global const uchar *centres,
                      const Pass *pass, Curve srgb) {
    if (TO_PARTIALS) {
        __builtin_memcpy(to, values, width * FLOATS * VALUE_SIZE);
        if (MAY_MISS(pass))
            __builtin_memcpy(to + pass->dst_tallies, tallies, width * FLOATS * VALUE_SIZE);
        return;
    }
    uint any_missing = 0;
    if (with_tallies) {
        for (ulong i = 0; i < width * FLOATS; i++) {
            values[i] = settled(values[i], tallies[i], pass);
            any_missing |= says_missing(tallies[i], pass);
        }
    } else if (IS(MEAN)) {
        for (ulong i = 0; i < width * FLOATS; i++)
            values[i] = settled(values[i], pass->total, pass);
    }
    write_values(to, step, width, values, centres, pass, srgb);
    if (!any_missing) return;
    const uint4 marker = marker_of(conversion_with(STEPS, pass));
    for (ulong x = 0; x < width; x++)
        if (says_missing(tallies[x * FLOATS], pass)) store_codes(to + x * step, DST_FORMAT, marker);
}
