// The steps between a source's texel and a destination's. conversion.py names them.

// A specialised build knows the formats and steps, and the compiler then drops all other code.
INLINE Conversion specialised(Conversion conversion) {
#if SPECIALISED
    conversion.src_format = SRC_FORMAT;
    conversion.dst_format = DST_FORMAT;
    conversion.steps = STEPS;
    conversion.swizzle = SWIZZLE;
    conversion.channels = CHANNELS;
    conversion.has_nodata = HAS_NODATA;
#endif
    return conversion;
}

#define DOES(step) (conversion.steps & STEP_##step)

INLINE float4 premultiplied(float4 color) {
    return (float4)(color.xyz * color.w, color.w);
}

INLINE float4 unpremultiplied(float4 color) {
    return (float4)(color.w > 0 ? color.xyz / color.w : (float3)0, color.w);
}

// BT.709, arranged so that a grey stays exactly itself. An infinite green would cancel itself out.
INLINE float luma(float4 color) {
    const float green = CLIPPED(color.y, -MAXFLOAT, MAXFLOAT);
    return color.y + 0.2126f * (color.x - green) + 0.0722f * (color.z - green);
}

INLINE float4 read_color(uint4 codes, uint format, bool decodes, bool exact, Curve srgb) {
    return decodes ? codes_to_linear(codes, format, exact, srgb)
                   : codes_to_color(codes, format, exact);
}

// A texel is missing if any channel is NaN, or if every channel but its alpha is `nodata`.
INLINE bool is_missing(uint4 codes, Conversion conversion) {
    if (!DOES(FIND_MISSING)) return false;
    const uint format = conversion.src_format, count = COMPONENTS(format);
    const bool is_float = NUMBER(format) == NUMBER_FLOAT;
    bool has_nan = false, is_nodata = conversion.has_nodata;
    #pragma unroll
    for (uint i = 0; i < 4; i++) {
        if (i >= count) break;
        const uint code = PICK(codes, i);
        const float value = is_float ? code_to_value(code, format, i, true) : 0;
        has_nan |= value != value;
        if (count > 1 && STORED_CHANNEL(format, i) == 3) continue;
        is_nodata &= is_float ? value == code_to_value(conversion.nodata, format, i, true)
                              : code == conversion.nodata;
    }
    return has_nan || is_nodata;
}

// In what follows, `below` is the destination's texel as it was, if the steps need that.
#define READS_DESTINATION (DOES(OVER) || DOES(ADD) || DOES(KEEP_CHANNELS))

INLINE uint4 load_below(global const uchar *at, Conversion conversion) {
    return READS_DESTINATION ? load_codes(at, conversion.dst_format) : 0;
}

INLINE uint4 with_kept_channels(uint4 codes, uint4 below, Conversion conversion) {
    if (!DOES(KEEP_CHANNELS)) return codes;
    const uint4 written = ((uint4)conversion.channels >> (uint4)(0, 1, 2, 3)) & 1;
    return IN_STORED_ORDER(uint4, written, conversion.dst_format) != 0 ? codes : below;
}

// What marks a missing texel keeps its stored value in the destination, as far as that can hold it.
INLINE uint4 converted_marker(uint4 codes, uint4 below, Conversion conversion) {
    if (DOES(OVER) || DOES(ADD)) return below;
    const uint from = conversion.src_format, to = conversion.dst_format;
    if (DOES(MISSING_AS_NAN)) return color_to_codes(NAN, to);
    float4 color = codes_to_color(codes, from, true);
    color.xyz *= stored_unit(from).xyz;
    if (IS_NORMALIZED(from)) color.xyz = rint(color.xyz);
    color.xyz /= stored_unit(to).xyz;
    if (DOES(SWIZZLE)) color = SWIZZLED(float4, color, (int)conversion.swizzle);
    return with_kept_channels(color_to_codes(color, to), below, conversion);
}

// NaN stays NaN.
#define BETWEEN(value, least, greatest) \
    ((value) < (least) ? (least) : (value) > (greatest) ? (greatest) : (value))

INLINE uint4 converted_color(float4 color, bool clear, uint4 below, Conversion conversion,
                             Curve srgb) {
    const uint format = conversion.dst_format;
    if (DOES(SWIZZLE)) color = SWIZZLED(float4, color, (int)conversion.swizzle);
    if (DOES(SCALE)) color = color * conversion.scale + conversion.bias;
    if (DOES(CLAMP))
        color.xyz = BETWEEN(color, (float4)conversion.least, (float4)conversion.greatest).xyz;
    if (DOES(FLATTEN) || DOES(OVER)) color.w = saturated(color.w);
    if (DOES(PREMULTIPLY)) color = premultiplied(color);
    if (clear) color = 0;
    if (DOES(FLATTEN) && color.w < 1) color += conversion.background * (1 - color.w);

    float4 under = 0;
    if (DOES(OVER) || DOES(ADD)) under = read_color(below, format, DOES(ENCODE), true, srgb);
    if (DOES(OVER) && color.w < 1) {
        if (color.x == 0 && color.y == 0 && color.z == 0 && color.w == 0) return below;
        color += (DOES(UNPREMULTIPLY) ? premultiplied(under) : under) * (1 - color.w);
    }
    if (DOES(UNPREMULTIPLY)) color = unpremultiplied(color);
    if (DOES(ADD)) color += under;

    if (DOES(LUMA)) color.x = luma(color);
    if (DOES(ENCODE) && IS_UNORM8(format)) color = encode_for_bytes(color);
    else if (DOES(ENCODE)) color = encode_srgb(color);
    return with_kept_channels(color_to_codes(color, format), below, conversion);
}

INLINE uint4 converted_integers(long4 color, uint4 below, Conversion conversion) {
    const uint format = conversion.dst_format;
    if (DOES(SWIZZLE)) color = SWIZZLED(long4, color, (long)conversion.swizzle);
    if (DOES(CLAMP)) {
        const long4 least = conversion.least_integer, greatest = conversion.greatest_integer;
        color.xyz = BETWEEN(color, least, greatest).xyz;
    }
    if (DOES(ADD)) color += codes_to_integers(below, format);
    return with_kept_channels(integers_to_codes(color, format), below, conversion);
}

// Between formats of one type, where channels only change places.
INLINE uint4 reordered_codes(uint4 codes, Conversion conversion) {
    const uint format = conversion.src_format, one = greatest_code(format, 0);
    const uint4 origins = (uint4)(conversion.swizzle) >> (uint4)(0, 3, 6, 9) & 7;
    uint4 color = SWIZZLED(uint4, codes, READ_MAP(format));
    if (!HAS_ALPHA(format)) color.w = one;
    if (DOES(SWIZZLE))
        color = origins == 5 ? (uint4)one : SWIZZLED(uint4, color, conversion.swizzle);
    return IN_STORED_ORDER(uint4, color, conversion.dst_format);
}

// One texel to one texel, as exactly as the steps allow.
INLINE uint4 converted_codes(uint4 codes, uint4 below, Conversion conversion, Curve srgb) {
    const uint format = conversion.src_format;
    if (DOES(MOVE)) return codes;
    if (!(conversion.steps & ~STEP_SWIZZLE) && NUMBER(format) == NUMBER_UNORM && !PACKING(format) &&
        TYPE(format) == TYPE(conversion.dst_format))
        return reordered_codes(codes, conversion);
    const bool missing = is_missing(codes, conversion);
    if (DOES(INTEGERS)) {
        if (missing && DOES(ADD)) return below;
        return converted_integers(codes_to_integers(codes, format), below, conversion);
    }
    if (missing && !DOES(CLEAR_MISSING)) return converted_marker(codes, below, conversion);
    const float4 color = read_color(codes, format, DOES(DECODE), true, srgb);
    return converted_color(color, missing, below, conversion, srgb);
}

INLINE void write_color(global uchar *at, float4 color, bool clear, Conversion conversion,
                        Curve srgb) {
    const uint4 codes = converted_color(color, clear, load_below(at, conversion), conversion, srgb);
    store_codes(at, conversion.dst_format, codes);
}

INLINE void write_integers(global uchar *at, long4 color, Conversion conversion) {
    const uint4 codes = converted_integers(color, load_below(at, conversion), conversion);
    store_codes(at, conversion.dst_format, codes);
}

INLINE void write_codes(global uchar *at, uint4 codes, Conversion conversion, Curve srgb) {
    codes = converted_codes(codes, load_below(at, conversion), conversion, srgb);
    store_codes(at, conversion.dst_format, codes);
}

INLINE void convert_texel(global const uchar *from, global uchar *to, Conversion conversion,
                          Curve srgb) {
    const uint format = conversion.src_format;
    // Codes leave out a stencil, and the unused bits of a packed format.
    if (DOES(MOVE) && (HAS_STENCIL(format) || PACKING(format)))
        for (uint i = 0; i < element_size(format); i++) to[i] = from[i];
    else
        write_codes(to, load_codes(from, format), conversion, srgb);
}
