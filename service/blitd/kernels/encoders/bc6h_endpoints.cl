// Chooses, quantises and writes the endpoints of a BC6H block.
//
// The format interpolates the bits of halves, spread over 16 bits, so errors are measured on those
// "wide" values. They are close to logarithms, and so an error is relative to its texel's size.

#define GREATEST_HALF 65504.f
// In BC6H_MODES, the modes of two subsets come before those of one.
#define FIRST_WHOLE_MODE 10
#define MODE_COUNT 14

// A decoder scales a wide value and drops the fraction, so this aims at the middle of that.
INLINE float16 wide_values(float16 values, bool is_signed) {
    const float16 numbers = within(values, is_signed ? -GREATEST_HALF : 0, GREATEST_HALF);
    const float16 sizes = as_float16(as_int16(numbers) & 0x7FFFFFFF);
    const float16 normal = convert_float16(as_int16(sizes) - (112 << 23)) * 0x1p-13f;
    const float16 bits = ROUNDED(sizes < 0x1p-14f ? sizes * 0x1p24f : normal);
    const float16 wide = bits > 0 ? (bits + 0.5f) * (is_signed ? 32.f / 31 : 64.f / 31) : 0;
    return numbers < 0 ? -wide : wide;
}

// The endpoints that a mode can hold.
typedef struct {
    // The code n stands for the wide value (n + middle) × stride, but for 0 and the greatest.
    float stride, per_stride, middle, least_code, greatest_code, greatest_wide;
    // The other codes are at most this far below the first, and one less above it.
    float4 reach;
} Lattice;

INLINE Lattice lattice_of(uint number, bool is_signed) {
    constant Bc6hMode *mode = &BC6H_MODES[number];
    const uint bits = mode->endpoint_bits;
    const float greatest = (1 << (bits - is_signed)) - 1;
    const float4 reach = (float4)(1 << mode->delta_bits[0], 1 << mode->delta_bits[1],
                                  1 << mode->delta_bits[2], 2) * 0.5f;
    return (Lattice){1 << (16 - bits), (1 << bits) * 0x1p-16f, bits == 16 ? 0 : 0.5f,
                     is_signed ? -greatest : 0, greatest, 0xFFFF >> is_signed,
                     mode->delta_bits[0] ? reach : (float4)0x1p16f};
}

INLINE float4 wide_of_code(Lattice lattice, float4 code) {
    const float4 size = GREATER(code, -code);
    const float4 wide = size == lattice.greatest_code ? lattice.greatest_wide
                        : size > 0                    ? (size + lattice.middle) * lattice.stride
                                                      : 0;
    return code < 0 ? -wide : wide;
}

INLINE Line wide_line(Lattice lattice, Line codes) {
    return (Line){wide_of_code(lattice, codes.low), wide_of_code(lattice, codes.high)};
}

// `bounds` are the least and the greatest code allowed.
INLINE float4 code_near(Lattice lattice, float4 wide, Line bounds) {
    const float4 middle = wide < 0 ? -(float4)lattice.middle : (float4)lattice.middle;
    const float4 code = wide * lattice.per_stride - middle;
    return ROUNDED(CLAMPED(code, bounds.low, bounds.high));
}

INLINE Line all_codes(Lattice lattice) {
    return (Line){(float4)lattice.least_code, (float4)lattice.greatest_code};
}

INLINE Line codes_in_reach(Lattice lattice, float4 first) {
    return (Line){GREATER(first - lattice.reach, lattice.least_code),
                  LESSER(first + lattice.reach - 1, lattice.greatest_code)};
}

// With one subset, the second line is the first again.
typedef struct {
    Line first, second;
} Lines;

// By the error that plain rounding of the endpoints would add.
INLINE uint best_mode(Regression first, Regression second, uint subsets, bool is_signed) {
    const Lines wanted = {best_line(first), best_line(second)};
    const uint start = subsets == 2 ? 0 : FIRST_WHOLE_MODE,
               end = subsets == 2 ? FIRST_WHOLE_MODE : MODE_COUNT;
    uint best = start;
    float least = INFINITY;
    for (uint mode = start; mode < end; mode++) {
        const Lattice lattice = lattice_of(mode, is_signed);
        const float4 base = code_near(lattice, wanted.first.low, all_codes(lattice));
        const Line bounds = codes_in_reach(lattice, base);
        const Lines codes = {{base, code_near(lattice, wanted.first.high, bounds)},
                             {code_near(lattice, wanted.second.low, bounds),
                              code_near(lattice, wanted.second.high, bounds)}};
        const float4 errors = excess_error(first, wide_line(lattice, codes.first))
                              + excess_error(second, wide_line(lattice, codes.second));
        const float error = errors.x + errors.y + errors.z;
        if (error < least) least = error, best = mode;
    }
    return best;
}

// Rounding one end moves the best place for the other, so each channel tries both ways.
// The first line's low end is the one from which all the others are offsets.
INLINE Line quantized_line(Regression fit, Lattice lattice, Line bounds, bool is_first) {
    const float4 wanted = best_line(fit).low;
    Line best = {0, 0};
    float4 least = INFINITY;
    for (int way = -1; way <= 1; way += 2) {
        const float4 low = code_near(lattice, wanted + way * 0.499f * lattice.stride, bounds);
        const float4 high = code_near(lattice, best_high(fit, wide_of_code(lattice, low)),
                                      is_first ? codes_in_reach(lattice, low) : bounds);
        const float4 error = excess_error(fit, wide_line(lattice, (Line){low, high}));
        const int4 is_better = error < least;
        least = is_better ? error : least;
        best = (Line){is_better ? low : best.low, is_better ? high : best.high};
    }
    return best;
}

// The mode's own bits, and its endpoints.
INLINE ulong2 header_of(constant Bc6hMode *mode, Lines codes) {
    const float4 base = mode->delta_bits[0] ? codes.first.low : 0;
    const int16 stored = convert_int16(
        (float16)(codes.first.low, codes.first.high, codes.second.low, codes.second.high)
        - (float16)((float4)0, base, base, base));
    // A channel's four endpoints share a long, so that a run finds its bits without an array.
    const ulong red = as_ulong(convert_ushort4(stored.s048c)),
                green = as_ulong(convert_ushort4(stored.s159d)),
                blue = as_ulong(convert_ushort4(stored.s26ae));
    ulong2 block = (ulong2)(mode->code, 0);
    for (uint i = 0, at = mode->code & 2 ? 5 : 2; i < MOST_RUNS; i++) {
        const uint run = mode->runs[i], channel = run >> 10, count = run & 15;
        const ulong endpoints = channel == 0 ? red : channel == 1 ? green : blue;
        block = with_bits(block, at, endpoints >> (run >> 4 & 63) & ((1 << count) - 1));
        at += count;
    }
    return block;
}
