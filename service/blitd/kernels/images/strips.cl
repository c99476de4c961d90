// A strip is LANES neighbouring texels of three or four bytes, with one in each lane of a vector.
// It is as much as a CPU's register holds, or as a GPU's work-item moves at once.
// The top byte of a lane means nothing if texels have three.

#if ON_CPU

#define LANES 8
typedef uint8 Words;
typedef float8 Floats;

INLINE Words load_strip(global const uchar *at, uint size) {
    if (size == 4) return UNALIGNED(Words, at);
    const uchar16 low = UNALIGNED(uchar16, at), high = UNALIGNED(uchar16, at + 8);
    return (Words)(AS(uint4, low.s0122345567889abb), AS(uint4, high.s45667899abccdeff));
}

INLINE void store_strip(global uchar *at, uint size, Words words) {
    if (size == 4) {
        UNALIGNED(Words, at) = words;
        return;
    }
    const uchar16 low = AS(uchar16, words.lo), high = AS(uchar16, words.hi);
    UNALIGNED(uchar16, at) = (uchar16)(low.s01245689, low.sacde, high.s0124);
    UNALIGNED(uchar8, at + 16) = high.s5689acde;
}

#else

#define LANES 4
typedef uint4 Words;
typedef float4 Floats;

// `at` is a multiple of 16 for texels of four bytes, and else of 4.
INLINE void store_strip(global uchar *at, uint size, Words words) {
    if (size == 4) {
        *(global uint4 *)at = words;
        return;
    }
    global uint *word = (global uint *)at;
    word[0] = words.x & 0xFFFFFF | words.y << 24;
    word[1] = words.y >> 8 & 0xFFFF | words.z << 16;
    word[2] = words.z >> 16 & 0xFF | words.w << 8;
}

#endif
