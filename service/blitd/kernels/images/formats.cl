// Texels to colours and back, for a format given as the bit fields that formats.py packs.
// A "code" is a component as stored, sign-extended where it is signed. A packed float's is a float32.

#define NUMBER(format) ((format) & 7)
#define COMPONENT_SIZE(format) ((format) >> 3 & 7)
#define COMPONENTS(format) (((format) >> 6 & 3) + 1)
#define PACKING(format) ((format) >> 8 & 7)
#define HAS_STENCIL(format) ((format) >> 11 & 1)
// Three bits for each of r, g, b, a: the component that it reads, or 4 for zero and 5 for one.
#define READ_MAP(format) ((format) >> 12 & 0xFFF)
// Two bits for each component: the channel that it stores.
#define STORED_CHANNEL(format, component) ((format) >> (24 + 2 * (component)) & 3)

// All that a format says of one component.
#define TYPE(format) ((format) & 0x73F)
#define HAS_ALPHA(format) (READ_MAP(format) >> 9 != 5)
#define IS_SIGNED(format) (NUMBER(format) == NUMBER_SNORM || NUMBER(format) == NUMBER_SINT)
#define IS_NORMALIZED(format) (NUMBER(format) == NUMBER_UNORM || NUMBER(format) == NUMBER_SNORM)
#define IS_INTEGER(format) (NUMBER(format) == NUMBER_UINT || NUMBER(format) == NUMBER_SINT)

#define PICK(v, i) \
    ((i) == 0 ? (v).x : (i) == 1 ? (v).y : (i) == 2 ? (v).z : (i) == 3 ? (v).w : (i) - 4)
#define SWIZZLED(type, v, map) \
    ((type)(PICK(v, (map) & 7), PICK(v, (map) >> 3 & 7), PICK(v, (map) >> 6 & 7), \
            PICK(v, (map) >> 9 & 7)))
#define IN_STORED_ORDER(type, v, format) \
    ((type)(PICK(v, STORED_CHANNEL(format, 0)), PICK(v, STORED_CHANNEL(format, 1)), \
            PICK(v, STORED_CHANNEL(format, 2)), PICK(v, STORED_CHANNEL(format, 3))))

INLINE long texel_at(TexelView view, long x, long y, long z) {
    return view.offset + x * view.step_x + y * view.step_y + z * view.step_z;
}

INLINE uint component_bits(uint format, uint component) {
    switch (PACKING(format)) {
    case PACKING_555: return 5;
    case PACKING_565: return component == 1 ? 6 : 5;
    case PACKING_101010: return 10;
    case PACKING_1010102: return component == 3 ? 2 : 10;
    default: return 8 * COMPONENT_SIZE(format);
    }
}

INLINE uint greatest_code(uint format, uint component) {
    return 0xFFFFFFFFu >> (32 - component_bits(format, component) + IS_SIGNED(format));
}

INLINE uint greatest_of_channel(uint format, uint channel) {
    const uint component = READ_MAP(format) >> 3 * channel & 7;
    return greatest_code(format, component < 4 ? component : 0);
}

// The stored value of 1 in each channel.
INLINE float4 stored_unit(uint format) {
    if (!IS_NORMALIZED(format)) return 1;
    return (float4)(greatest_of_channel(format, 0), greatest_of_channel(format, 1),
                    greatest_of_channel(format, 2), greatest_of_channel(format, 3));
}

INLINE uint element_size(uint format) {
    if (HAS_STENCIL(format)) return COMPONENT_SIZE(format) == 3 ? 4 : 8;
    return COMPONENT_SIZE(format) * (PACKING(format) ? 1 : COMPONENTS(format));
}

INLINE uint load_word(global const uchar *at, uint size) {
    if (size == 1) return *at;
    if (size == 2) return *(global const ushort *)at;
    if (size == 3) return at[0] | at[1] << 8 | at[2] << 16;
    return *(global const uint *)at;
}

INLINE void store_word(global uchar *at, uint size, uint word) {
    if (size == 1) *at = word;
    else if (size == 2) *(global ushort *)at = word;
    else if (size == 3) at[0] = word, at[1] = word >> 8, at[2] = word >> 16;
    else *(global uint *)at = word;
}

INLINE uint4 packed_word_to_codes(uint word, uint format) {
    switch (PACKING(format)) {
    case PACKING_1010102:
        return (uint4)(word & 1023, word >> 10 & 1023, word >> 20 & 1023, word >> 30);
    case PACKING_111110: return as_uint4((float4)(unpack_111110(word), 0));
    case PACKING_999: return as_uint4((float4)(unpack_999(word), 0));
    }
    const uint blue = component_bits(format, 2), green = component_bits(format, 1);
    return (uint4)(word >> (blue + green) & greatest_code(format, 0),
                   word >> blue & greatest_code(format, 1), word & greatest_code(format, 2), 0);
}

INLINE uint codes_to_packed_word(uint4 codes, uint format) {
    switch (PACKING(format)) {
    case PACKING_1010102: return codes.x | codes.y << 10 | codes.z << 20 | codes.w << 30;
    case PACKING_111110: return pack_111110(as_float4(codes).xyz);
    case PACKING_999: return pack_999(as_float4(codes).xyz);
    }
    const uint blue = component_bits(format, 2), green = component_bits(format, 1);
    return codes.x << (blue + green) | codes.y << blue | codes.z;
}

// A texel's bits are its bytes in up to four words. They suit only formats that a build knows.
INLINE uint4 unpacked(uint4 bits, uint format) {
    const uint size = COMPONENT_SIZE(format), count = COMPONENTS(format);
    uint4 codes = bits;
    if (PACKING(format)) return packed_word_to_codes(bits.x, format);
    if (size == 1) codes = (uint4)(bits.x, bits.x >> 8, bits.x >> 16, bits.x >> 24);
    if (size == 2) codes = (uint4)(bits.x, bits.x >> 16, bits.y, bits.y >> 16);
    codes =
        (uint4)(codes.x, count > 1 ? codes.y : 0, count > 2 ? codes.z : 0, count > 3 ? codes.w : 0);
    if (!IS_SIGNED(format)) return codes & ~0u >> (32 - 8 * size);
    return as_uint4(as_int4(codes << (32 - 8 * size)) >> (32 - 8 * size));
}

INLINE uint4 packed(uint4 codes, uint format) {
    const uint size = COMPONENT_SIZE(format);
    if (PACKING(format)) return (uint4)(codes_to_packed_word(codes, format), 0, 0, 0);
    if (size > 2) return codes;
    if (size == 2)
        return (uint4)(codes.x & 0xFFFF | codes.y << 16, codes.z & 0xFFFF | codes.w << 16, 0, 0);
    const uint low = codes.x & 0xFF | codes.y << 8, high = codes.z & 0xFF | codes.w << 8;
    return (uint4)(low & 0xFFFF | high << 16, 0, 0, 0);
}

// An ALIGNED build knows that each texel lies at a multiple of its size, if that is a power of two.
INLINE bool moves_at_once(uint format) {
    return ALIGNED && element_size(format) % 3 && !HAS_STENCIL(format);
}

INLINE uint4 load_components_apart(global const uchar *at, uint format) {
    const uint size = COMPONENT_SIZE(format), count = COMPONENTS(format);
    uint4 codes = (uint4)(load_word(at, size), 0, 0, 0);
    if (count > 1) codes.y = load_word(at + size, size);
    if (count > 2) codes.z = load_word(at + 2 * size, size);
    if (count > 3) codes.w = load_word(at + 3 * size, size);
    return codes;
}

INLINE uint4 load_bits(global const uchar *at, uint format) {
    const uint size = element_size(format);
    if (!moves_at_once(format) && !PACKING(format))
        return packed(load_components_apart(at, format), format);
    if (size == 16) return *(global const uint4 *)at;
    if (size == 8) return (uint4)(*(global const uint2 *)at, 0, 0);
    return (uint4)(load_word(at, size), 0, 0, 0);
}

INLINE uint4 load_codes(global const uchar *at, uint format) {
    if (moves_at_once(format) || PACKING(format)) return unpacked(load_bits(at, format), format);
    const uint4 codes = load_components_apart(at, format);
    const uint unused = 32 - 8 * COMPONENT_SIZE(format);
    return IS_SIGNED(format) ? as_uint4(as_int4(codes << unused) >> unused) : codes;
}

INLINE uint4 load_components(global const uchar *at, uint format) {
    uint4 codes = load_codes(at, format);
    if (HAS_STENCIL(format)) codes.y = at[COMPONENT_SIZE(format)];
    return codes;
}

// Leaves a stencil as it is.
INLINE void store_codes(global uchar *at, uint format, uint4 codes) {
    const uint size = COMPONENT_SIZE(format), count = COMPONENTS(format);
    if (moves_at_once(format) || PACKING(format)) {
        const uint4 bits = packed(codes, format);
        if (element_size(format) == 16) *(global uint4 *)at = bits;
        else if (element_size(format) == 8) *(global uint2 *)at = bits.xy;
        else store_word(at, element_size(format), bits.x);
    } else {
        store_word(at, size, codes.x);
        if (count > 1) store_word(at + size, size, codes.y);
        if (count > 2) store_word(at + 2 * size, size, codes.z);
        if (count > 3) store_word(at + 3 * size, size, codes.w);
    }
}

// OpenCL's division may be 2.5 ulp off; one step of refinement takes that out.
INLINE float reciprocal(float value) {
    float guess = 1.0f / value;
    return FMA(FMA(-guess, value, 1.0f), guess, guess);
}

INLINE float exact_fraction(float code, float greatest) {
    float inverse = reciprocal(greatest), guess = code * inverse;
    return FMA(FMA(-guess, greatest, code), inverse, guess);
}

// As exact for every code of up to 16 bits, in one step fewer.
INLINE float code_fraction(float code, float greatest) {
    float inverse = reciprocal(greatest), rest = FMA(-inverse, greatest, 1.0f) * inverse;
    return FMA(code, inverse, code * rest);
}

// Within an ulp, and without the integer conversion that GPUs do at a fraction of their rate.
INLINE float quick_fraction(uint code, float greatest) {
    float inverse = reciprocal(greatest);
    return FMA(as_float(0x4B000000 | code), inverse, -0x1p23f * inverse);
}

INLINE float code_to_value(uint code, uint format, uint component, bool exact) {
    const float greatest = greatest_code(format, component);
    switch (NUMBER(format)) {
    case NUMBER_UINT: return code;
    case NUMBER_SINT: return (int)code;
    case NUMBER_FLOAT: return COMPONENT_SIZE(format) == 2 ? half_to_float(code) : as_float(code);
    case NUMBER_SNORM: return GREATER(code_fraction((int)code, greatest), -1.0f);
    default:
        if (COMPONENT_SIZE(format) == 3) return exact_fraction(code, greatest);
        return exact ? code_fraction(code, greatest) : quick_fraction(code, greatest);
    }
}

// Adding a large power of two inside one FMA rounds the exact product to even.
INLINE uint rounded_product(float value, float greatest) {
    if (greatest < 0x1p22f) return as_uint(FMA(value, greatest, 0x1.8p23f)) - as_uint(0x1.8p23f);
    if (value > 0.5f) return value * greatest;
    return as_uint(FMA(value, greatest, 0x1p23f)) - as_uint(0x1p23f);
}

// NaN gives 0.
INLINE float saturated(float value) {
    return CLIPPED(value, 0.0f, 1.0f);
}

INLINE uint integer_to_code(long value, uint format) {
    const long greatest = greatest_code(format, 0), least = IS_SIGNED(format) ? -greatest - 1 : 0;
    return LESSER(GREATER(value, least), greatest);
}

INLINE uint value_to_code(float value, uint format, uint component) {
    const float greatest = greatest_code(format, component);
    switch (NUMBER(format)) {
    case NUMBER_UNORM: return rounded_product(saturated(value), greatest);
    case NUMBER_SNORM: return rounded_product(saturated(value) - saturated(-value), greatest);
    case NUMBER_FLOAT: return COMPONENT_SIZE(format) == 2 ? float_to_half(value) : as_uint(value);
    default:
        if (value != value) return 0;
        const float least = IS_SIGNED(format) ? -greatest - 1 : 0;
        if (COMPONENT_SIZE(format) < 4) return rounded_product(CLIPPED(value, least, greatest), 1);
        return integer_to_code(rint(LESSER(GREATER(value, -0x1p33f), 0x1p33f)), format);
    }
}

// A code as a float in stored units.
INLINE float code_to_count(uint code, uint format) {
    if (NUMBER(format) == NUMBER_SNORM) return GREATER((int)code, -(int)greatest_code(format, 0));
    if (NUMBER(format) != NUMBER_UNORM) return code_to_value(code, format, 0, true);
    return (int)code;
}

// The reverse, for a format of at most 16 bits or one that is not normalized. A build whose filter
// has no negative lobes knows that nothing OVERSHOOTS the range of codes, unless a negative alpha
// acts as such a lobe.
INLINE uint count_to_code(float count, uint format, uint component) {
    if (!IS_NORMALIZED(format)) return value_to_code(count, format, component);
    const float greatest = greatest_code(format, component);
    if (OVERSHOOTS || IS_SIGNED(format))
        count = CLIPPED(count, IS_SIGNED(format) ? -greatest : 0, greatest);
    return rounded_product(count, 1);
}

// `exact` asks for correctly rounded values, which a filter has no use for.
INLINE float4 codes_to_color(uint4 codes, uint format, bool exact) {
    float4 values = 0;
    values.x = code_to_value(codes.x, format, 0, exact);
    if (COMPONENTS(format) > 1) values.y = code_to_value(codes.y, format, 1, exact);
    if (COMPONENTS(format) > 2) values.z = code_to_value(codes.z, format, 2, exact);
    if (COMPONENTS(format) > 3) values.w = code_to_value(codes.w, format, 3, exact);
    return SWIZZLED(float4, values, (int)READ_MAP(format));
}

INLINE uint4 color_to_codes(float4 color, uint format) {
    const float4 values = IN_STORED_ORDER(float4, color, (int)format);
    uint4 codes = 0;
    codes.x = value_to_code(values.x, format, 0);
    if (COMPONENTS(format) > 1) codes.y = value_to_code(values.y, format, 1);
    if (COMPONENTS(format) > 2) codes.z = value_to_code(values.z, format, 2);
    if (COMPONENTS(format) > 3) codes.w = value_to_code(values.w, format, 3);
    return codes;
}

INLINE long4 codes_to_integers(uint4 codes, uint format) {
    const long4 values = IS_SIGNED(format) ? convert_long4(as_int4(codes)) : convert_long4(codes);
    return SWIZZLED(long4, values, (long)READ_MAP(format));
}

INLINE uint4 integers_to_codes(long4 color, uint format) {
    const long4 values = IN_STORED_ORDER(long4, color, (long)format);
    return (uint4)(integer_to_code(values.x, format), integer_to_code(values.y, format),
                   integer_to_code(values.z, format), integer_to_code(values.w, format));
}
