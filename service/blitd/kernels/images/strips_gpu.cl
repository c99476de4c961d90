// A strip is a few neighbouring texels that move together, in up to four words.

// Reads whole words only, which stay inside memory because its size is a multiple of 16.
INLINE uint4 load_strip(global const uchar *at, uint bytes) {
    if (bytes == 16 && (size_t)at % 16 == 0) return *(global const uint4 *)at;
    if (bytes == 8 && (size_t)at % 8 == 0) return (uint4)(*(global const uint2 *)at, 0, 0);
    const uint skipped = (size_t)at % 4, end = skipped + bytes, shift = 8 * skipped;
    global const uint *word = (global const uint *)(at - skipped);
    const uint4 low =
        (uint4)(word[0], end > 4 ? word[1] : 0, end > 8 ? word[2] : 0, end > 12 ? word[3] : 0);
    if (!shift) return low;
    return low >> shift | (uint4)(low.yzw, end > 16 ? word[4] : 0) << (32 - shift);
}

// The largest power of two in a strip's bytes. A strip is stored at a multiple of it.
#define STORE_UNIT(bytes) ((bytes) & -(bytes))

// Strips begin where the row is aligned for their stores. Three components on is one short of four.
INLINE RowSplit split_in_strips(global const uchar *row, uint width, uint strip, uint size) {
    const uint unit = STORE_UNIT(strip * size);
    const uint lead = size % 3 ? -(size_t)row % unit / size : (size_t)row % unit * 3 / size;
    return split_row(width, lead, strip);
}

INLINE void store_strip(global uchar *at, uint bytes, uint4 words) {
    const uint unit = STORE_UNIT(bytes);
    if (unit == 16) *(global uint4 *)at = words;
    if (unit == 8) *(global uint2 *)at = words.xy;
    #pragma unroll
    for (uint i = 0; i < 16; i += LESSER(unit, 4))
        if (unit < 8 && i < bytes) store_word(at + i, unit, PICK(words, i / 4) >> i % 4 * 8);
}

// The bits of texel `i`. Above its own there may be others.
INLINE uint4 texel_in(uint4 words, uint i, uint size) {
    const uint word = i * size / 4, shift = i * size % 4 * 8;
    const uint4 rest =
        word == 0 ? words : word == 1 ? words.yzww : word == 2 ? words.zwww : words.wwww;
    return shift ? rest >> shift | rest.yzww << (32 - shift) : rest;
}

// Puts a texel into a strip that has zeros in its place.
INLINE uint4 with_texel(uint4 words, uint4 bits, uint i, uint size) {
    const uint word = i * size / 4, shift = i * size % 4 * 8;
    #pragma unroll
    for (uint n = 0; n < 4; n++) {
        const uint mask =
            size >= 4 * n + 4 ? ~0u : size <= 4 * n ? 0 : ~0u >> (32 - 8 * (size % 4));
        const uint own = PICK(bits, n) & mask;
        words |= (uint4)(0, 1, 2, 3) == word + n ? (uint4)(own << shift) : 0;
        if (shift) words |= (uint4)(0, 1, 2, 3) == word + n + 1 ? (uint4)(own >> (32 - shift)) : 0;
    }
    return words;
}

// The bits of one source texel, in as few words as hold them.
#if SRC_SIZE > 8
typedef uint4 Bits;
#define NARROWED(bits) (bits)
#define WIDENED(bits) (bits)
#elif SRC_SIZE > 4
typedef uint2 Bits;
#define NARROWED(bits) (bits).xy
#define WIDENED(bits) (uint4)(bits, 0, 0)
#else
typedef uint Bits;
#define NARROWED(bits) (bits).x
#define WIDENED(bits) (uint4)(bits, 0, 0, 0)
#endif
