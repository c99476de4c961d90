// Between a block's values and the codes and indices that are stored.

// NaN becomes 0.
INLINE float16 within(float16 values, float least, float greatest) {
    const float16 numbers = values == values ? values : 0;
    return CLAMPED(numbers, least, greatest);
}

// Before BC6H, indices 0 and 1 are the ends, and the steps between them follow.
INLINE float16 index_of_step(float16 steps, float last) {
    return steps == last ? 1 : steps > 0 ? steps + 1 : 0;
}

// The indices of each half of a block side by side, with the first in the lowest bits.
INLINE uint2 joined_indices(float16 indices, uint bits) {
    const float8 pairs = indices.even + indices.odd * (1 << bits);
    const uint4 rows = convert_uint4(pairs.even + pairs.odd * (1 << 2 * bits));
    return rows.even | rows.odd << 4 * bits;
}
