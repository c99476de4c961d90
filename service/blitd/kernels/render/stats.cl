// Exact statistics and percentiles of one component. stats.py says how.
//
// A work-group takes CHUNK texels, counts in local memory, and adds that to the global totals.

enum { FINITE, NOT_A_NUMBER, INFINITE, NODATA };

#define MEASURE_ARGUMENTS \
    global const uchar *src, global uchar *results, global const Search *search, const Measure op
#define TOTALS ((global Totals *)(results + op.totals_offset))

// A CPU's work-group is one work-item, which has its local memory to itself.
#if ON_CPU
#define COUNT_IN(bin) ((bin)++)
#else
#define COUNT_IN(bin) atomic_inc(&(bin))
#endif

// OpenCL 1.2 promises atomics of only 32 bits, so each carries into the word after it.
#define DEFINE_ADD(name, space) \
    INLINE void name(volatile space uint *word, ulong amount) { \
        for (; amount; word++) { \
            const uint low = amount; \
            amount = (amount >> 32) + (low && atomic_add(word, low) > ~low); \
        } \
    }
DEFINE_ADD(add_local, local)
DEFINE_ADD(add_global, global)

INLINE uint sign_bit(Component component) {
    return 1u << (component.bits - 1);
}

INLINE uint mantissa_bits(Component component) {
    return component.bits == 16 ? 10 : 23;
}

// The bits of a float without its sign.
INLINE uint magnitude(uint key, Component component) {
    const uint zero = sign_bit(component);
    return key < zero ? zero - key : key - zero;
}

INLINE uint key_of(uint code, Component component) {
    const uint sign = sign_bit(component);
    if (component.number == NUMBER_FLOAT) return code & sign ? sign - (code ^ sign) : sign + code;
    return IS_SIGNED(component.number) ? code ^ sign : code;
}

INLINE uint kind_of(uint key, Component component) {
    const bool is_nodata = component.has_nodata && key == key_of(component.nodata, component);
    if (component.number != NUMBER_FLOAT) return is_nodata ? NODATA : FINITE;
    const uint size = magnitude(key, component);
    const uint infinity = sign_bit(component) - (1u << mantissa_bits(component));
    if (size > infinity) return NOT_A_NUMBER;
    return is_nodata ? NODATA : size < infinity ? FINITE : INFINITE;
}

// Subnormal floats count as having the least exponent.
INLINE uint exponent_of(uint key, Component component) {
    return GREATER(magnitude(key, component) >> mantissa_bits(component), 1u);
}

INLINE long fixed_point(uint key, uint top_exponent, Component component) {
    if (component.number != NUMBER_FLOAT) return key;
    const uint exponent = exponent_of(key, component), width = mantissa_bits(component);
    const long mantissa = magnitude(key, component) - ((exponent - 1) << width);
    const long size = mantissa << (FIXED_POINT - width) >> LESSER(top_exponent - exponent, 63u);
    return key < sign_bit(component) ? -size : size;
}

// A work-item's way through its group's texels.
typedef struct {
    ulong index, end, x;
    long row;
} Cursor;

INLINE Cursor seek(ulong index, ulong end, Measure op) {
    if (index >= end) return (Cursor){index, end, 0, 0};
    const ulong row = index / op.extent.x;
    return (Cursor){index, end, index % op.extent.x,
                    texel_at(op.view, 0, row % op.extent.y, row / op.extent.y)};
}

INLINE Cursor first_texel(Measure op) {
    const ulong start = (ulong)get_global_id(0) / GROUP * CHUNK;
    const ulong total = (ulong)op.extent.x * op.extent.y * op.extent.z;
    return seek(start + get_local_id(0), LESSER(start + CHUNK, total), op);
}

INLINE Cursor next_texel(Cursor at, Measure op) {
    at.index += GROUP, at.x += GROUP;
    return at.x < op.extent.x ? at : seek(at.index, at.end, op);
}

INLINE uint key_at(global const uchar *src, Cursor at, Measure op) {
    const uint word = load_word(src + at.row + at.x * op.view.step_x, op.component.size);
    const uint format = op.component.packed_format;
    const uint code = format ? PICK(packed_word_to_codes(word, format), op.component.place) : word;
    return key_of(code, op.component);
}

#define FOR_EACH_CURSOR(at) \
    for (Cursor at = first_texel(op); at.index < at.end; at = next_texel(at, op))

KERNEL measure_survey(MEASURE_ARGUMENTS) {
    local uint extremes[2], counts[4];
    FOR_EACH_SHARED(i, 4) extremes[i / 2] = counts[i] = 0;
    WAIT_FOR_GROUP;
    uint inverted_least = 0, greatest = 0;
    uint4 mine = 0;
    FOR_EACH_CURSOR(at) {
        const uint key = key_at(src, at, op), kind = kind_of(key, op.component);
        mine -= as_uint4((uint4)kind == (uint4)(FINITE, NOT_A_NUMBER, INFINITE, NODATA));
        if (kind != FINITE) continue;
        inverted_least = GREATER(inverted_least, ~key);
        greatest = GREATER(greatest, key);
    }
    atomic_max(&extremes[0], inverted_least);
    atomic_max(&extremes[1], greatest);
    for (uint kind = 0; kind < 4; kind++) atomic_add(&counts[kind], PICK(mine, kind));
    WAIT_FOR_GROUP;
    FOR_EACH_SHARED(i, 2) atomic_max(i ? &TOTALS->greatest : &TOTALS->inverted_least, extremes[i]);
    FOR_EACH_SHARED(kind, 4) add_global(TOTALS->counts[kind], counts[kind]);
}

KERNEL measure_spread(MEASURE_ARGUMENTS) {
    local uint bins[MAX_BINS], sum[4], squares[6];
    FOR_EACH_SHARED(i, op.bins) bins[i] = 0;
    FOR_EACH_SHARED(i, 4) sum[i] = 0;
    FOR_EACH_SHARED(i, 6) squares[i] = 0;
    WAIT_FOR_GROUP;
    const Component component = op.component;
    const uint least = ~TOTALS->inverted_least, greatest = TOTALS->greatest;
    const uint top = GREATER(exponent_of(least, component), exponent_of(greatest, component));
    const ulong origin = fixed_point(least, top, component);
    // A float's distance gives up its lowest bits, to make room for the number of bins.
    const uint dropped = component.number == NUMBER_FLOAT ? 12 : 0;
    const ulong range = GREATER((fixed_point(greatest, top, component) - origin) >> dropped, 1ul);
    ulong sum_0 = 0, sum_1 = 0, squares_0 = 0, squares_1 = 0, squares_2 = 0;
    FOR_EACH_CURSOR(at) {
        const uint key = key_at(src, at, op);
        if (kind_of(key, component) != FINITE) continue;
        const ulong distance = fixed_point(key, top, component) - origin;
        const uint bin = (distance >> dropped) * op.bins / range;
        COUNT_IN(bins[LESSER(bin, op.bins - 1)]);
        sum_0 += distance;
        sum_1 += sum_0 < distance;
        const ulong low = distance * distance;
        squares_0 += low;
        const ulong high = mul_hi(distance, distance) + (squares_0 < low);
        squares_1 += high;
        squares_2 += squares_1 < high;
    }
    add_local(sum, sum_0);
    add_local(sum + 2, sum_1);
    add_local(squares, squares_0);
    add_local(squares + 2, squares_1);
    add_local(squares + 4, squares_2);
    WAIT_FOR_GROUP;
    FOR_EACH_SHARED(i, op.bins) add_global(TOTALS->bins[i], bins[i]);
    FOR_EACH_SHARED(i, 4) add_global(TOTALS->sum + i, sum[i]);
    FOR_EACH_SHARED(i, 6) add_global(TOTALS->squares + i, squares[i]);
}

KERNEL measure_count_digits(MEASURE_ARGUMENTS) {
    local uint bins[2 << DIGIT_BITS];
    const uint digits = 1 << op.digit_bits;
    FOR_EACH_SHARED(i, 2 * digits) bins[i] = 0;
    WAIT_FOR_GROUP;
    const uint low = search->prefix[0], high = search->prefix[1];
    FOR_EACH_CURSOR(at) {
        const uint key = key_at(src, at, op), leading = key >> op.digit_shift;
        if (kind_of(key, op.component) != FINITE) continue;
        // While the percentiles begin alike, they share the first set of bins.
        const uint prefix = leading >> op.digit_bits, digit = leading & (digits - 1);
        if (prefix == low || prefix == high) COUNT_IN(bins[(prefix != low) * digits + digit]);
    }
    WAIT_FOR_GROUP;
    FOR_EACH_SHARED(i, 2 * digits) add_global(TOTALS->bins[i], bins[i]);
}

// The value as the sum of two floats, since one cannot hold every 32-bit integer.
INLINE float2 value_of(uint key, Component component) {
    const uint zero = sign_bit(component);
    if (component.number == NUMBER_FLOAT) {
        const uint code = magnitude(key, component) | (key < zero ? zero : 0);
        return (float2)(component.bits == 16 ? half_to_float(code) : as_float(code), 0);
    }
    const long value = (long)key - (IS_SIGNED(component.number) ? zero : 0);
    return (float2)((float)value, (float)(value - (long)(float)value));
}

KERNEL choose_digit(global Totals *totals, global Search *search, global float4 *windows,
                    uint index, const Component component, uint digit_shift, uint digit_bits,
                    float white) {
    if (get_global_id(0)) return;
    const ulong count = *(global const ulong *)totals->counts[FINITE];
    if (count && digit_shift + digit_bits == component.bits) {
        search->rank[0] = (count - 1 + 50) / 100;
        search->rank[1] = count - 1 - search->rank[0];
    }
    global ulong *bins = (global ulong *)totals->bins;
    const uint digits = 1 << digit_bits;
    const uint second = search->prefix[0] == search->prefix[1] ? 0 : digits;
    for (uint end = 0; end < 2; end++) {
        global const ulong *counts = bins + end * second;
        ulong rank = search->rank[end];
        uint digit = 0;
        while (digit < digits - 1 && rank >= counts[digit]) rank -= counts[digit++];
        search->rank[end] = rank;
        search->prefix[end] = search->prefix[end] << digit_bits | digit;
    }
    for (uint i = 0; i < 2 * digits; i++) bins[i] = 0;
    if (digit_shift) return;

    // A sparse image has one value at both percentiles, and a flat one has no other.
    uint low = search->prefix[0], high = search->prefix[1];
    if (low == high) low = ~totals->inverted_least, high = totals->greatest;
    const float4 found = (float4)(value_of(low, component), value_of(high, component));
    windows[index] = count && low < high ? found : (float4)(0, 0, white, 0);
}
