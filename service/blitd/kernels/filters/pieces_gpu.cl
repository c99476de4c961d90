// A GPU's work-item takes a strip of STRIP texels side by side. It moves them in pieces of up to 16
// bytes, which are aligned if it has WHOLE_LOADS or WHOLE_STORES.

#define SRC_BYTES (SRC_PIECE * SRC_SIZE)
#define DST_BYTES (DST_PIECE * DST_SIZE)

typedef uint Lanes;

INLINE uint4 load_piece(global const uchar *at) {
    if (SRC_PIECE == 1) return load_bits(at, SRC_FORMAT);
    if (WHOLE_LOADS && SRC_BYTES == 16) return *(global const uint4 *)at;
    if (WHOLE_LOADS && SRC_BYTES == 8) return (uint4)(*(global const uint2 *)at, 0, 0);
    if (WHOLE_LOADS && SRC_BYTES == 4) return (uint4)(*(global const uint *)at, 0, 0, 0);
    return load_strip(at, SRC_BYTES);
}

// Writes the first `count` texels of a strip.
INLINE void write_results(global uchar *to, const Result results[STRIP], uint count,
                          global const uchar *centres, const Pass *pass, Curve srgb) {
    uint4 codes[STRIP];
    #pragma unroll
    for (uint i = 0; i < STRIP; i++)
        codes[i] = result_codes(results[i], centres + (i < count ? i : 0) * SRC_SIZE, pass, srgb);
    if (WHOLE_STORES && count >= STRIP) {
        #pragma unroll
        for (uint first = 0; first < STRIP; first += DST_PIECE) {
            uint4 words = 0;
            #pragma unroll
            for (uint i = 0; i < DST_PIECE; i++)
                words = with_texel(words, packed(codes[first + i], DST_FORMAT), i, DST_SIZE);
            store_strip(to + first * DST_SIZE, DST_BYTES, words);
        }
        return;
    }
    #pragma unroll
    for (uint i = 0; i < STRIP; i++)
        if (i < count) store_codes(to + i * DST_SIZE, DST_FORMAT, codes[i]);
}

INLINE void store_partials(global uchar *to, const Tap taps[STRIP], uint count, const Pass *pass) {
    #pragma unroll
    for (uint i = 0; i < STRIP; i++)
        if (i < count) store_partial(to + i * pass->dst.step_x, taps[i], pass);
}
