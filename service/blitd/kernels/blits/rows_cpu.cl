// Rows of texels to rows of floats and back, on a CPU. The floats are a texel's components in their
// stored order, and have room for 16 more.

#define FLOATS COMPONENTS(SRC_FORMAT)
#define IS_FLAT(format) (!PACKING(format) && !HAS_STENCIL(format) && COMPONENT_SIZE(format) != 3)

// Whether each component is summed as it is stored, whatever the others of its texel hold.
#define SUMS_COUNTS (IS_FLAT(SRC_FORMAT) && !DOES(DECODE) && !DOES(WEIGH_BY_ALPHA) && !HAS_NODATA)

#define FOUR_AT(at) UNALIGNED_IN(private, float4, at)
#define SIXTEEN_AT(at) UNALIGNED_IN(private, float16, at)

INLINE uint load_code(global const uchar *row, ulong i, uint format) {
    if (COMPONENT_SIZE(format) == 4) return ((global const uint *)row)[i];
    if (COMPONENT_SIZE(format) == 2)
        return IS_SIGNED(format) ? ((global const short *)row)[i] : ((global const ushort *)row)[i];
    return IS_SIGNED(format) ? ((global const char *)row)[i] : row[i];
}

#ifdef __F16C__
// PoCL 3.0 does not inline OpenCL's own functions for these, and the calls take most of the time.
INLINE float16 load_halves(global const uchar *at) {
    return (float16)(__builtin_ia32_vcvtph2ps256(UNALIGNED(short8, at)),
                     __builtin_ia32_vcvtph2ps256(UNALIGNED(short8, at + 16)));
}

INLINE ushort16 to_halves(float16 values) {
    enum { TO_NEAREST_EVEN };
    return (ushort16)(AS(ushort8, __builtin_ia32_vcvtps2ph256(values.lo, TO_NEAREST_EVEN)),
                      AS(ushort8, __builtin_ia32_vcvtps2ph256(values.hi, TO_NEAREST_EVEN)));
}
#else
// In fours, because PoCL 3.0 can crash on a function that takes or gives a long vector.
INLINE float16 load_halves(global const uchar *at) {
    global const half *halves = (global const half *)at;
    return (float16)(vload_half4(0, halves), vload_half4(1, halves), vload_half4(2, halves),
                     vload_half4(3, halves));
}

INLINE ushort16 to_halves(float16 values) {
    ushort16 codes;
    #pragma unroll
    for (uint i = 0; i < 4; i++) vstore_half4_rte(((float4 *)&values)[i], i, (half *)&codes);
    return codes;
}
#endif

// What code_to_count makes of a source's 16 components from the `i`th on.
INLINE float16 load_counts(global const uchar *row, ulong i) {
    const uint format = SRC_FORMAT, size = COMPONENT_SIZE(format);
    global const uchar *at = row + i * size;
    if (NUMBER(format) == NUMBER_FLOAT)
        return size == 2 ? load_halves(at) : UNALIGNED(float16, at);
    if (!IS_SIGNED(format))
        return size == 1   ? CONVERTED(UNALIGNED(uchar16, at), float16)
               : size == 2 ? CONVERTED(UNALIGNED(ushort16, at), float16)
                           : CONVERTED(UNALIGNED(uint16, at), float16);
    const float16 counts = size == 1   ? CONVERTED(UNALIGNED(char16, at), float16)
                           : size == 2 ? CONVERTED(UNALIGNED(short16, at), float16)
                                       : CONVERTED(UNALIGNED(int16, at), float16);
    return IS_NORMALIZED(format) ? GREATER(counts, -(float)greatest_code(format, 0)) : counts;
}

INLINE void decode_row(global const uchar *from, ulong width, float *restrict floats,
                       Conversion conversion, Curve srgb) {
    if (SUMS_COUNTS) {
        for (ulong i = 0; i < width * FLOATS; i++)
            floats[i] = code_to_count(load_code(from, i, SRC_FORMAT), SRC_FORMAT);
        return;
    }
    #pragma clang loop vectorize(disable)
    for (ulong x = 0; x < width; x++) {
        const float4 color =
            summand_or_nan(load_bits(from + x * SRC_SIZE, SRC_FORMAT), conversion, srgb);
        FOUR_AT(floats + x * FLOATS) = IN_STORED_ORDER(float4, color, SRC_FORMAT);
    }
}

INLINE bool row_needs_care(const float *floats, ulong width, Conversion conversion) {
    uint exponents = 0;
    IN_LANES for (ulong i = 0; DOES(FIND_MISSING) && i < width * FLOATS; i++)
        exponents = GREATER(exponents, AS(uint, floats[i]) & 0x7F800000);
    return exponents == 0x7F800000;
}

#if COMPONENT_SIZE(SRC_FORMAT) == 1
typedef uchar Code;
#elif COMPONENT_SIZE(SRC_FORMAT) == 2
typedef ushort Code;
#else
typedef uint Code;
#endif
typedef Code Codes16 __attribute__((ext_vector_type(16)));

// What count_to_code makes of 16 counts.
INLINE Codes16 counts_to_codes(float16 counts) {
    const uint format = SRC_FORMAT, size = COMPONENT_SIZE(format);
    if (NUMBER(format) == NUMBER_FLOAT)
        return size == 2 ? CONVERTED(to_halves(counts), Codes16)
                         : CONVERTED(AS(uint16, counts), Codes16);
    if (size == 4) {
        Codes16 codes;
        for (uint i = 0; i < 16; i++) codes[i] = count_to_code(counts[i], format, 0);
        return codes;
    }
    const float greatest = greatest_code(format, 0);
    if (OVERSHOOTS || IS_SIGNED(format))
        counts = CLAMPED(counts, IS_SIGNED(format) ? -greatest - IS_INTEGER(format) : 0, greatest);
    return CONVERTED(AS(uint16, counts + 0x1.8p23f), Codes16);
}

// Texels with an alpha have 1, 2 or 4 components, so it is in the same lanes of every vector.
INLINE float16 means_to_counts(float16 means, Conversion conversion) {
    const uint alpha = READ_MAP(SRC_FORMAT) >> 9;
    float16 colors = means, alphas;
    int16 is_alpha;
    #pragma unroll
    for (uint i = 0; i < 16; i++) {
        alphas[i] = means[(i - i % FLOATS + alpha) % 16];
        is_alpha[i] = -(i % FLOATS == alpha);
    }
    if (DOES(WEIGH_BY_ALPHA)) colors = SHOWS_COLOR(alphas) ? colors / alphas : 0;
    if (DOES(KEEP_HIDDEN) && NUMBER(SRC_FORMAT) == NUMBER_FLOAT) means = WITHOUT_HIDDEN_WEIGHT(means);
    if (DOES(ENCODE)) {
        // The compiler joins these, while PoCL 3.0 crashes on the `sqrt` of a float16.
        float16 roots = CLAMPED(colors, 0.0f, 1.0f);
        #pragma unroll
        for (uint i = 0; i < 16; i++) roots[i] = __builtin_sqrtf(__builtin_sqrtf(roots[i]));
        colors = COUNT_FROM_ROOT(colors, roots);
    }
    return is_alpha ? means : colors;
}

INLINE void encode_row(const float *means, ulong width, global uchar *to, long step,
                       Conversion conversion, Curve srgb) {
    if (!keeps_units(conversion) || !IS_FLAT(SRC_FORMAT) || step != SRC_SIZE) {
        for (ulong x = 0; x < width; x++, to += step) {
            const float4 mean = FOUR_AT(means + x * FLOATS);
            write_mean(to, SWIZZLED(float4, mean, READ_MAP(SRC_FORMAT)), false, conversion, srgb);
        }
        return;
    }
    global Code *row = (global Code *)to;
    const ulong length = width * FLOATS;
    ulong i = 0;
    for (; i + 16 <= length; i += 16)
        UNALIGNED(Codes16, row + i) =
            counts_to_codes(means_to_counts(SIXTEEN_AT(means + i), conversion));
    if (i == length) return;
    const Codes16 last = counts_to_codes(means_to_counts(SIXTEEN_AT(means + i), conversion));
    #pragma nounroll
    for (; i < length; i++) row[i] = last[i % 16];
}
