// A GPU's work-item takes a strip of STRIP texels side by side. It moves them in pieces of up to 16
// bytes, which are aligned if it has WHOLE_LOADS or WHOLE_STORES.

#define SRC_BYTES (SRC_PIECE * SRC_SIZE)
#define DST_BYTES (DST_PIECE * DST_SIZE)
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

typedef uint Lanes;

INLINE uint4 load_piece(global const uchar *at) {
    if (SRC_PIECE == 1) return load_bits(at, SRC_FORMAT);
    if (WHOLE_LOADS && SRC_BYTES == 16) return *(global const uint4 *)at;
    if (WHOLE_LOADS && SRC_BYTES == 8) return (uint4)(*(global const uint2 *)at, 0, 0);
    if (WHOLE_LOADS && SRC_BYTES == 4) return (uint4)(*(global const uint *)at, 0, 0, 0);
    return load_strip(at, SRC_BYTES);
}

// Writes the first `count` texels of a strip. Unless they are partial, the values are settled.
INLINE void write_strip(global uchar *to, const Values values[STRIP], const Value tallies[STRIP],
                        uint count, global const uchar *centres, const Pass *pass, Curve srgb) {
#if TO_PARTIALS
    EACH(i, STRIP)
        if (i < count) store_partial(to + i * pass->dst.step_x, (Tap){values[i], tallies[i]}, pass);
#else
    uint4 codes[STRIP];
    EACH(i, STRIP) {
        global const uchar *centre = centres + (i < count ? i : 0) * SRC_SIZE;
        codes[i] = result_codes(values[i], says_missing(tallies[i], pass), centre, pass, srgb);
    }
    if (WHOLE_STORES && count >= STRIP) {
        uint4 pieces[STRIP / DST_PIECE] = {0};
        EACH(i, STRIP) {
            uint4 *piece = pieces + i / DST_PIECE;
            *piece = with_texel(*piece, packed(codes[i], DST_FORMAT), i % DST_PIECE, DST_SIZE);
        }
        EACH(i, STRIP / DST_PIECE) store_strip(to + i * DST_BYTES, DST_BYTES, pieces[i]);
    } else {
        EACH(i, STRIP) if (i < count) store_codes(to + i * DST_SIZE, DST_FORMAT, codes[i]);
    }
#endif
}
