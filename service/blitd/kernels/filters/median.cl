// The median of a window whose size a build knows, without a branch. `Lanes` holds keys.

#if REDUCTION == REDUCTION_MEDIAN

#define TAPS (TAPS_X * TAPS_Y)

INLINE void order(Lanes *low, Lanes *high) {
    const Lanes a = *low, b = *high;
    *low = LESSER(a, b), *high = GREATER(a, b);
}

INLINE void sort_three(Lanes *a, Lanes *b, Lanes *c) {
    order(a, b), order(b, c), order(a, b);
}

// Missing keys become the greatest and the least by turns, which leaves the others' median in the
// middle. Their tallies are 1.
INLINE void balance(Lanes keys[TAPS], const Lanes tallies[TAPS]) {
    Lanes extreme = 0;
    #pragma unroll
    for (uint i = 0; i < TAPS; i++) {
        const Lanes missing = -tallies[i];
        extreme ^= missing;
        keys[i] = keys[i] & ~missing | extreme & missing;
    }
}

// The keys lie row by row, and are spoilt. The compiler drops the comparisons that go unused.
INLINE Lanes median_of(Lanes keys[TAPS]) {
#if TAPS_X == 3 && TAPS_Y == 3
    // Neighbouring windows have columns in common, and so share their sorting.
    #pragma unroll
    for (uint i = 0; i < 3; i++) sort_three(keys + i, keys + 3 + i, keys + 6 + i);
    #pragma unroll
    for (uint i = 0; i < 9; i += 3) sort_three(keys + i, keys + i + 1, keys + i + 2);
    sort_three(keys + 2, keys + 4, keys + 6);
    return keys[4];
#else
    // Of more than half the keys, neither extreme is the median. Both make way for one more key.
    enum { LAST = TAPS / 2 + 1 };
    #pragma unroll
    for (int first = 0; first < LAST - 1; first++) {
        if (first) keys[LAST] = keys[LAST + first];
        #pragma unroll
        for (int i = 0; i < LAST; i++)
            if (first + i < LAST - i) order(keys + first + i, keys + LAST - i);
        #pragma unroll
        for (int i = 1; i < LAST; i++) {
            if (first + i <= LAST - i) order(keys + first, keys + first + i);
            if (first + i <= LAST - i) order(keys + LAST - i, keys + LAST);
        }
    }
    return keys[LAST - 1];
#endif
}

#endif
