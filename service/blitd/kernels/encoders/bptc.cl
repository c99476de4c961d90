// What the encoders of BC6H and BC7 share: indices, and writing a 128-bit block.

// The bits that the value goes to must be clear.
INLINE ulong2 with_bits(ulong2 block, uint at, uint value) {
    const ulong shifted = (ulong)value << (at & 63), carried = (ulong)value >> 1 >> (~at & 63);
    return block | (at < 64 ? (ulong2)(shifted, carried) : (ulong2)(0, shifted));
}

INLINE uint4 as_words(ulong2 block) {
    return (uint4)(block.x, block.x >> 32, block.y, block.y >> 32);
}

// From 0 to 1, in the 64ths that a decoder uses.
INLINE float16 weights_of(float16 indices, float steps) {
    return ROUNDED(indices * (64 * QUICK_RECIPROCAL(steps))) * (1.f / 64);
}

// An anchor's index has no top bit, so a line whose anchor lies in its upper half is turned round.
INLINE bool must_reverse(float16 indices, float steps, float16 members, uint anchors) {
    const float16 of_anchor = ((uint16)anchors >> IN_ORDER & 1) != 0 ? members : 0;
    return 2 * sum_of(indices * of_anchor) > steps;
}

// Writes indices of `bits` bits from `at` on. One of 0 leaves its place for another subset's.
INLINE ulong2 with_indices(ulong2 block, uint at, float16 indices, uint bits, uint anchors) {
    const uint2 halves = joined_indices(indices, 4);
    ulong nibbles = (ulong)halves.y << 32 | halves.x;
    for (uint texel = 0; texel < 16; texel++, nibbles >>= 4) {
        block = with_bits(block, at, nibbles & 15);
        at += bits - (anchors >> texel & 1);
    }
    return block;
}
