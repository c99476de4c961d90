// Weighted sums of texels, which leave missing texels out.
//
// Sums are in the source's stored units, so that a mean that lies midway between two codes is
// exact, and rounds to even. Only linear light and normals run from 0 to 1.

typedef struct {
    float4 color;
    // The weights of the texels that counted: their sum, and the sum of their magnitudes.
    float weight, magnitude;
} Sum;

INLINE Sum empty_sum(Conversion conversion) {
    return (Sum){(float4)(DOES(MINIMUM) ? INFINITY : DOES(MAXIMUM) ? -INFINITY : 0), 0, 0};
}

// Unsigned formats hold a normal as (n + 1) / 2, and those with two channels leave out its z.
INLINE float4 to_normal(float4 color, uint format) {
    if (NUMBER(format) == NUMBER_UNORM) color.xyz = color.xyz * 2 - 1;
    if (COMPONENTS(format) == 2)
        color.z = sqrt(saturated(1 - color.x * color.x - color.y * color.y));
    return color;
}

INLINE float4 from_normal(float4 sum, uint format) {
    const float size = length(sum.xyz);
    const float3 normal = size > 1e-6f ? sum.xyz / size : (float3)(0, 0, 1);
    return (float4)(NUMBER(format) == NUMBER_UNORM ? normal * 0.5f + 0.5f : normal, sum.w);
}

// A GPU converts integers at a fraction of its rate, so each component is put under an exponent
// that makes it count in ones.
INLINE float4 counts_of(uint4 bits, uint format) {
    const uint size = COMPONENT_SIZE(format);
    if (SPECIALISED && !ON_CPU && size <= 2 && !PACKING(format) && NUMBER(format) != NUMBER_FLOAT) {
        const uint4 words = size == 1 ? (uint4)(bits.xx, bits.xx >> 16)
                                      : (uint4)(bits.x, bits.x >> 16, bits.y, bits.y >> 16);
        const uint4 masks = size == 1 ? (uint2)(0xFF, 0xFF00).xyxy : (uint4)0xFFFF;
        const float4 large = size == 1 ? (float2)(0x1p23f, 0x1p15f).xyxy : (float4)0x1p23f;
        const uint4 zeros = as_uint4(large) | (IS_SIGNED(format) ? masks & ~(masks >> 1) : 0);
        const float4 counts = as_float4(words & masks ^ zeros) - as_float4(zeros);
        return NUMBER(format) == NUMBER_SNORM ? fmax(counts, -stored_unit(format).x) : counts;
    }
    const uint4 codes = unpacked(bits, format);
    return (float4)(code_to_count(codes.x, format), code_to_count(codes.y, format),
                    code_to_count(codes.z, format), code_to_count(codes.w, format));
}

// Added to every alpha, this is lost in the rounding unless all of a sum's alphas are 0.
#define HIDDEN_WEIGHT 0x1p-80f
#define WITHOUT_HIDDEN_WEIGHT(alpha) \
    ((alpha) > -0x1p10f * HIDDEN_WEIGHT && (alpha) < 0x1p10f * HIDDEN_WEIGHT ? 0 : (alpha))

// Lobes can leave a mean alpha below 0, and the colour of the same texels with it.
#define SHOWS_COLOR(alpha) (DOES(KEEP_HIDDEN) ? (alpha) != 0 : (alpha) > 0)

// What a texel that is not missing adds to a sum.
INLINE float4 summand(uint4 bits, Conversion conversion, Curve srgb) {
    const uint format = conversion.src_format;
    const float4 counts = counts_of(bits, format);
    float4 color = SWIZZLED(float4, counts, (int)READ_MAP(format));
    if (DOES(DECODE) || DOES(NORMALS))
        color.xyz = read_color(unpacked(bits, format), format, DOES(DECODE), true, srgb).xyz;
    if (DOES(NORMALS)) return to_normal(color, format);
    if (DOES(KEEP_HIDDEN)) color.w += HIDDEN_WEIGHT;
    return DOES(WEIGH_BY_ALPHA) ? premultiplied(color) : color;
}

// Quick kernels sum without asking which texels are missing. Such a texel gives NaN, and whatever
// is not finite in the end is summed again with care.
INLINE float4 summand_or_nan(uint4 bits, Conversion conversion, Curve srgb) {
    if (conversion.has_nodata && is_missing(unpacked(bits, conversion.src_format), conversion))
        return NAN;
    return summand(bits, conversion, srgb);
}

INLINE bool needs_care(float4 sum, Conversion conversion) {
    const float4 zeros = sum - sum;
    return DOES(FIND_MISSING) && zeros.x + zeros.y + zeros.z + zeros.w != 0;
}

INLINE Sum sum_of_bits(uint4 bits, Conversion conversion, Curve srgb) {
    if (is_missing(unpacked(bits, conversion.src_format), conversion)) return empty_sum(conversion);
    return (Sum){summand(bits, conversion, srgb), 1, 1};
}

INLINE Sum sum_of_texel(global const uchar *at, Conversion conversion, Curve srgb) {
    return sum_of_bits(load_bits(at, conversion.src_format), conversion, srgb);
}

INLINE Sum added(Sum total, Sum tap, float weight, Conversion conversion) {
    // Nothing times an infinity would be NaN.
    if (NUMBER(conversion.src_format) == NUMBER_FLOAT && weight == 0) return total;
    if (DOES(MINIMUM)) total.color = LESSER(tap.color, total.color);
    else if (DOES(MAXIMUM)) total.color = GREATER(tap.color, total.color);
    else total.color += tap.color * weight;
    total.weight += tap.weight * weight;
    total.magnitude += tap.magnitude * GREATER(weight, -weight);
    return total;
}

// Between passes a sum takes 16 bytes, or 32 if texels can be missing.
INLINE Sum load_sum(global const uchar *at, Conversion conversion) {
    const float2 weights = DOES(FIND_MISSING) ? *(global const float2 *)(at + 16) : (float2)1;
    return (Sum){*(global const float4 *)at, weights.x, weights.y};
}

INLINE void store_sum(global uchar *at, Sum sum, Conversion conversion) {
    *(global float4 *)at = sum.color;
    if (DOES(FIND_MISSING)) *(global float2 *)(at + 16) = (float2)(sum.weight, sum.magnitude);
}

// Whether means go back into texels just as they came out of them.
INLINE bool keeps_units(Conversion conversion) {
    const uint format = conversion.src_format;
    const uint steps =
        conversion.steps & ~(STEP_WEIGH_BY_ALPHA | STEP_KEEP_HIDDEN | STEP_FIND_MISSING);
    return format == conversion.dst_format && COMPONENT_SIZE(format) != 3 &&
           (!steps || (steps == (STEP_DECODE | STEP_ENCODE) && IS_UNORM8(format)));
}

INLINE uint4 converted_mean(float4 mean, bool missing, uint4 below, Conversion conversion,
                            Curve srgb) {
    const uint format = conversion.src_format;
    if (missing && !DOES(CLEAR_MISSING))
        return converted_marker((uint4)conversion.nodata, below, conversion);
    if (DOES(WEIGH_BY_ALPHA) && IS_UNORM8(conversion.dst_format))
        mean.xyz *= SHOWS_COLOR(mean.w) ? QUICK_RECIPROCAL(mean.w) : 0;
    else if (DOES(WEIGH_BY_ALPHA))
        mean.xyz = SHOWS_COLOR(mean.w) ? mean.xyz / mean.w : (float3)0;
    if (DOES(KEEP_HIDDEN) && NUMBER(format) == NUMBER_FLOAT) mean.w = WITHOUT_HIDDEN_WEIGHT(mean.w);
    if (keeps_units(conversion)) {
        if (DOES(ENCODE)) mean.xyz = light_to_counts(mean.xyz);
        const float4 counts = IN_STORED_ORDER(float4, mean, (int)format);
        return (uint4)(count_to_code(counts.x, format, 0), count_to_code(counts.y, format, 1),
                       count_to_code(counts.z, format, 2), count_to_code(counts.w, format, 3));
    }
    if (IS_NORMALIZED(format)) {
        const float4 unit = stored_unit(format);
        if (!DOES(DECODE) && !DOES(NORMALS))
            mean.xyz = (float3)(exact_fraction(mean.x, unit.x), exact_fraction(mean.y, unit.y),
                                exact_fraction(mean.z, unit.z));
        mean.w = exact_fraction(mean.w, unit.w);
    }
    if (DOES(NORMALS)) mean = from_normal(mean, conversion.dst_format);
    // Rounding must not show in an alpha that the source does not have.
    if (!HAS_ALPHA(format)) mean.w = 1;
    return converted_color(mean, missing, below, conversion, srgb);
}

INLINE void write_mean(global uchar *at, float4 mean, bool missing, Conversion conversion,
                       Curve srgb) {
    const uint4 codes = converted_mean(mean, missing, load_below(at, conversion), conversion, srgb);
    store_codes(at, conversion.dst_format, codes);
}

// Where a filter's lobes nearly cancel, what is left of them says nothing.
INLINE bool is_missing_sum(Sum sum, Conversion conversion) {
    return DOES(FIND_MISSING) && !(sum.weight > 0.2f * sum.magnitude);
}

// The weights of all the taps, missing or not, add up to 1.
INLINE float4 mean_of(Sum sum, Conversion conversion) {
    const bool divides = DOES(FIND_MISSING) && !DOES(MINIMUM) && !DOES(MAXIMUM);
    return divides ? sum.color / sum.weight : sum.color;
}

INLINE void write_sum(global uchar *at, Sum sum, Conversion conversion, Curve srgb) {
    write_mean(at, mean_of(sum, conversion), is_missing_sum(sum, conversion), conversion, srgb);
}
