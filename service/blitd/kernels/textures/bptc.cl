// What BC6H and BC7 share: a 128-bit block, partitions, and interpolation.

INLINE uint block_bits(ulong2 block, uint at, uint count) {
    const ulong from = at >= 64 ? block.y >> (at - 64)
                       : at     ? block.x >> at | block.y << (64 - at)
                                : block.x;
    return from & ((1UL << count) - 1);
}

INLINE uint subset_of(uint subsets, uint partition, uint texel) {
    if (subsets == 2) return TWO_SUBSETS[partition] >> texel & 1;
    return subsets == 3 ? THREE_SUBSETS[partition] >> 2 * texel & 3 : 0;
}

// A bit for each texel whose index is a bit short.
INLINE uint anchors_of(uint subsets, uint partition) {
    if (subsets == 2) return 1 | 1 << TWO_ANCHORS[partition];
    if (subsets == 1) return 1;
    return 1 | 1 << (THREE_ANCHORS[partition] >> 4) | 1 << (THREE_ANCHORS[partition] & 15);
}

// A texel's weight out of 64, from the indices of `bits` bits that begin at `start`.
INLINE int weight_of(ulong2 block, uint start, uint bits, uint subsets, uint partition,
                     uint texel) {
    const uint anchors = anchors_of(subsets, partition);
    const uint at = start + texel * bits - popcount(anchors & ((1 << texel) - 1));
    const uint index = block_bits(block, at, bits - (anchors >> texel & 1)),
               steps = (1 << bits) - 1;
    return (index * 64 + steps / 2) / steps;
}

INLINE int interpolated(int low, int high, int weight) {
    return (low * (64 - weight) + high * weight + 32) >> 6;
}
