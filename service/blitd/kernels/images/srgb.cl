// The sRGB curve. A `Curve` is a table of the linear value of each 8-bit code.

#if LOCAL_CURVE
// On a GPU, lookups at random places are quicker in local memory than in the cache.
typedef local const float *Curve;
#define USE_CURVE(name, table) \
    local float name[256]; \
    FOR_EACH_SHARED(code, 256) name[code] = table[code]; \
    WAIT_FOR_GROUP
#else
typedef global const float *Curve;
#define USE_CURVE(name, table) const Curve name = table
#endif

#define IS_UNORM8(format) (NUMBER(format) == NUMBER_UNORM && COMPONENT_SIZE(format) == 1)

INLINE float4 decode_srgb(float4 color) {
    const float3 low = color.xyz * (1 / 12.92f);
    const float3 high = pow((color.xyz + 0.055f) * (1 / 1.055f), (float3)2.4f);
    // Rounded constants must not move white.
    return (float4)(color.xyz <= 0.04045f ? low : color.xyz == 1.0f ? color.xyz : high, color.w);
}

INLINE float4 encode_srgb(float4 color) {
    const float3 low = color.xyz * 12.92f;
    const float3 high = (pow(color.xyz, (float3)(1 / 2.4f)) - 1.0f) * 1.055f + 1.0f;
    return (float4)(color.xyz < 0.0031308f ? low : high, color.w);
}

// Linear light to an 8-bit code before its rounding. It is within 0.0002 of the curve.
#if ON_CPU
// The curve is nearly a polynomial of the fourth root. This serves vectors too.
#define CUBIC(x, a, b, c, d) ((((a) * (x) + (b)) * (x) + (c)) * (x) + (d))
#define COUNT_FROM_ROOT(light, root) \
    ((light) >= 0.0031308f \
         ? CUBIC(root, CUBIC(root, -17.338026f * root + 91.5313263f, -212.61557f, 292.361328f, \
                             -285.816559f), 369.811737f, 32.0040512f, -14.9383287f) \
         : (light) * (255 * 12.92f))

INLINE float light_to_count(float light) {
    const float root = __builtin_sqrtf(__builtin_sqrtf(saturated(light)));
    return COUNT_FROM_ROOT(light, root);
}
#else
INLINE float light_to_count(float light) {
    const float count =
        native_exp2(native_log2(light) * (1 / 2.4f)) * (255 * 1.055f) - 255 * 0.055f;
    return light >= 0.0031308f ? count : light * (255 * 12.92f);
}
#endif

INLINE float3 light_to_counts(float3 light) {
    return (float3)(light_to_count(light.x), light_to_count(light.y), light_to_count(light.z));
}

// Component by component, so that a loop around it can be vectorised.
INLINE float4 encode_for_bytes(float4 color) {
    const float unit = 1 / 255.0f;
    return (float4)(light_to_count(color.x) * unit, light_to_count(color.y) * unit,
                    light_to_count(color.z) * unit, color.w);
}

INLINE float4 codes_to_linear(uint4 codes, uint format, bool exact, Curve srgb) {
    const float4 color = codes_to_color(codes, format, exact);
    if (!IS_UNORM8(format)) return decode_srgb(color);
    const uint4 index = SWIZZLED(uint4, codes, READ_MAP(format));
    return (float4)(srgb[index.x], srgb[index.y], srgb[index.z], color.w);
}
