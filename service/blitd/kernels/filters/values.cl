// How texels become values, values join, and the result becomes a texel. passes.py names the ways.
//
// Sums are floats, in the units that sums.cl gives. Ranks are keys: unsigned codes that sort as the
// values do, so they are exact in any format. Values are kept in the source's stored order.
//
// Where texels can be missing, a tally goes with the values and joins as they do. It tells whether
// any tap was present and what weight those had, or else whether any was missing.

#define IS(reduction) (REDUCTION == REDUCTION_##reduction)
#define RANKS (REDUCTION >= REDUCTION_MIN)

#if RANKS
typedef uint Value;
typedef uint4 Values;
#elif REDUCTION == REDUCTION_EXACT_SUM
typedef long Value;
typedef long4 Values;
#else
typedef float Value;
typedef float4 Values;
#endif

// NOTHING leaves what it joins as it was. A median's tallies join as a minimum's do.
#if REDUCTION == REDUCTION_MIN || REDUCTION == REDUCTION_MEDIAN
#define NOTHING (~0u)
#define JOINED(total, value, weight) LESSER(total, value)
#elif REDUCTION == REDUCTION_MAX
#define NOTHING 0u
#define JOINED(total, value, weight) GREATER(total, value)
#elif REDUCTION == REDUCTION_WEIGHTED
#define NOTHING 0.0f
#define JOINED(total, value, weight) ((total) + (value) * (weight))
#else
#define NOTHING ((Value)0)
#define JOINED(total, value, weight) ((total) + (value))
#endif

typedef struct {
    Values values;
    Value tally;
} Tap;

#define NO_TAP ((Tap){(Values)NOTHING, NOTHING})

// Each function asks anew what the build knows. The compiler can then shrink it before it is
// inlined many times over, which saves most of a build's time.
#if !SPECIALISED
#define SRC_FORMAT (pass->conversion.src_format)
#define DST_FORMAT (pass->conversion.dst_format)
#define HAS_NODATA (pass->conversion.has_nodata)
#define STEPS (pass->conversion.steps)
#define VALUE_SIZE (pass->value_size)
#define FROM_PARTIALS (pass->from_partials)
#define TO_PARTIALS (pass->to_partials)
#endif

#define USE_PASS \
    const Pass own = op.own, *pass = &own; \
    USE_CURVE(srgb, curve)

#define MAY_MISS(pass) (STEPS & STEP_FIND_MISSING)
#define IS_STRAIGHT(pass) (STEPS & STEP_WEIGH_BY_ALPHA)
#define HAS_SIGNS(pass) (IS(WEIGHTED) && (pass)->is_signed)
#define WEIGHS_BY_ALPHA(pass) (IS_STRAIGHT(pass) && !HAS_SIGNS(pass))
#define TALLIES_MISSING(pass) (IS(MIN) || IS(MEDIAN) || HAS_SIGNS(pass))

// Made from its fields, since NVIDIA's compiler can leave a copy of the whole in memory.
INLINE Conversion conversion_with(uint steps, const Pass *pass) {
    return (Conversion){.scale = pass->conversion.scale, .bias = pass->conversion.bias,
                        .src_format = SRC_FORMAT, .dst_format = DST_FORMAT, .steps = steps,
                        .nodata = pass->conversion.nodata, .has_nodata = HAS_NODATA};
}

// Without the steps that are taken here.
#define PLAIN_STEPS (STEPS & ~(STEP_WEIGH_BY_ALPHA | STEP_FIND_MISSING))

// The format in whose order values are kept. A curve parts an intensity's colour from its alpha.
#define KEPT_ORDER (STEPS & STEP_DECODE && !READ_MAP(SRC_FORMAT) ? RGBA_ORDER : (uint)SRC_FORMAT)

INLINE uint key_of(uint code, uint format) {
    const uint bits = 8 * COMPONENT_SIZE(format), top = 1u << (bits - 1);
    if (NUMBER(format) != NUMBER_FLOAT) return IS_SIGNED(format) ? code + top : code;
    return code ^ ((uint)((int)(code << (32 - bits)) >> 31) >> (32 - bits) | top);
}

INLINE uint code_of(uint key, uint format) {
    const uint bits = 8 * COMPONENT_SIZE(format), top = 1u << (bits - 1);
    if (NUMBER(format) != NUMBER_FLOAT) return IS_SIGNED(format) ? key - top : key;
    return key ^ ((uint)((int)~(key << (32 - bits)) >> 31) >> (32 - bits) | top);
}

#define EACH_OF(type, function, v, with) \
    ((type)(function((v).x, with), function((v).y, with), function((v).z, with), \
            function((v).w, with)))

INLINE long integer_of(uint code, uint format) {
    return IS_SIGNED(format) ? (long)(int)code : (long)code;
}

INLINE Value tally_of(bool missing, const Pass *pass) {
    return missing == (bool)TALLIES_MISSING(pass);
}

INLINE bool says_missing(Value tally, const Pass *pass) {
    return MAY_MISS(pass) && (tally > 0) == (bool)TALLIES_MISSING(pass);
}

#ifdef __NV_CL_C_VERSION
// Puts the chosen bytes of a word under an exponent that makes them count in ones.
INLINE float count_in(uint word, uint bytes) {
    __asm__("prmt.b32 %0, %1, 0x4B000000, %2;" : "=r"(word) : "r"(word), "r"(bytes));
    return as_float(word) - 0x1p23f;
}
#endif

INLINE Values values_of(uint4 bits, const Pass *pass, Curve srgb) {
    const uint format = SRC_FORMAT;
#if RANKS
    const uint4 codes = unpacked(bits, format);
    return EACH_OF(uint4, key_of, codes, format);
#elif REDUCTION == REDUCTION_EXACT_SUM
    const uint4 codes = unpacked(bits, format);
    return EACH_OF(long4, integer_of, codes, format);
#else
#ifdef __NV_CL_C_VERSION
    // As counts_of, in one instruction fewer. A wide window decodes each texel many times.
    const uint size = COMPONENT_SIZE(format);
    if (SPECIALISED && size <= 2 && !PACKING(format) && !IS_SIGNED(format) &&
        NUMBER(format) != NUMBER_FLOAT && !(STEPS & (STEP_DECODE | STEP_WEIGH_BY_ALPHA))) {
        const uint4 words = size == 1 ? bits.xxxx : bits.xxyy;
        const uint4 bytes = size == 1 ? (uint4)(0x7440, 0x7441, 0x7442, 0x7443)
                                      : (uint4)(0x7410, 0x7432, 0x7410, 0x7432);
        return (float4)(count_in(words.x, bytes.x), count_in(words.y, bytes.y),
                        count_in(words.z, bytes.z), count_in(words.w, bytes.w));
    }
#endif
    // As summand, but a Conversion for each texel of a window would stay in a GPU's memory.
    const float4 counts = counts_of(bits, format);
    float4 color = SWIZZLED(float4, counts, (int)READ_MAP(format));
    if (STEPS & STEP_DECODE)
        color.xyz = codes_to_linear(unpacked(bits, format), format, true, srgb).xyz;
    color.xyz *= WEIGHS_BY_ALPHA(pass) ? color.w : 1;
    return IN_STORED_ORDER(float4, color, (int)KEPT_ORDER);
#endif
}

INLINE bool bits_are_missing(uint4 bits, const Pass *pass) {
    return is_missing(unpacked(bits, SRC_FORMAT), conversion_with(STEPS, pass));
}

INLINE Tap tap_of(uint4 bits, bool missing, const Pass *pass, Curve srgb) {
    const Values values = values_of(bits, pass, srgb);
    return (Tap){missing ? (Values)NOTHING : values, tally_of(missing, pass)};
}

INLINE Tap joined(Tap total, Tap tap, float weight) {
    const Values values = JOINED(total.values, tap.values, weight);
    // A weight of 0 is no tap, and so takes nothing from an infinity.
    return (Tap){IS(WEIGHTED) && weight == 0 ? total.values : values,
                 JOINED(total.tally, tap.tally, GREATER(weight, -weight))};
}

#define VALUE_AT(at, i) (((global Value *)(at))[i])

INLINE Value load_value(global const uchar *at, uint i, const Pass *pass) {
    return RANKS ? load_word(at + i * VALUE_SIZE, VALUE_SIZE) : VALUE_AT(at, i);
}

INLINE void store_value(global uchar *at, uint i, Value value, const Pass *pass) {
    if (RANKS) store_word(at + i * VALUE_SIZE, VALUE_SIZE, value);
    else VALUE_AT(at, i) = value;
}

INLINE Tap load_tap(global const uchar *at, const Pass *pass, Curve srgb) {
    if (!FROM_PARTIALS) {
        const uint4 bits = load_bits(at, SRC_FORMAT);
        return tap_of(bits, bits_are_missing(bits, pass), pass, srgb);
    }
    const uint count = COMPONENTS(KEPT_ORDER);
    Tap tap = NO_TAP;
    if (count == 4 && VALUE_SIZE == sizeof(Value)) {
        tap.values = *(global const Values *)at;
    } else {
        tap.values.x = load_value(at, 0, pass);
        if (count > 1) tap.values.y = load_value(at, 1, pass);
        if (count > 2) tap.values.z = load_value(at, 2, pass);
        if (count > 3) tap.values.w = load_value(at, 3, pass);
    }
    if (MAY_MISS(pass)) tap.tally = load_value(at + pass->src_tallies, 0, pass);
    return tap;
}

// Each value has a copy of the tally, so that a CPU can join both as plain rows.
INLINE void store_partial(global uchar *at, Tap tap, const Pass *pass) {
    const int count = COMPONENTS(KEPT_ORDER);
    if (count == 4 && VALUE_SIZE == sizeof(Value)) {
        *(global Values *)at = tap.values;
        if (MAY_MISS(pass)) *(global Values *)(at + pass->dst_tallies) = (Values)tap.tally;
        return;
    }
    #pragma unroll
    for (int i = 0; i < 4; i++) {
        if (i >= count) continue;
        store_value(at, i, PICK(tap.values, i), pass);
        if (MAY_MISS(pass)) store_value(at + pass->dst_tallies, i, tap.tally, pass);
    }
}

// A sum becomes a mean, or makes up for the weight that was missing.
INLINE Value settled(Value value, Value tally, const Pass *pass) {
#if REDUCTION == REDUCTION_MEAN
    const float count = MAY_MISS(pass) ? tally : pass->total;
    const bool is_float = NUMBER(SRC_FORMAT) == NUMBER_FLOAT;
    return is_float ? value / count : exact_fraction(value, count);
#elif REDUCTION == REDUCTION_WEIGHTED
    const bool is_whole = !MAY_MISS(pass) || HAS_SIGNS(pass) || tally == pass->total;
    return is_whole ? value : value / tally * pass->total;
#else
    return value;
#endif
}

INLINE Values settled_values(Tap tap, const Pass *pass) {
    const Values v = tap.values;
    return (Values)(settled(v.x, tap.tally, pass), settled(v.y, tap.tally, pass),
                    settled(v.z, tap.tally, pass), settled(v.w, tap.tally, pass));
}

INLINE uint4 marker_of(Conversion conversion) {
    const uint4 codes = (uint4)conversion.nodata;
    const uint from = conversion.src_format;
    if (IS_INTEGER(from) && IS_INTEGER(conversion.dst_format))
        return converted_integers(codes_to_integers(codes, from), 0, conversion);
    return converted_marker(codes, 0, conversion);
}

// Weighing by alpha divides a colour by the weights' total, which this puts back. Weights that make
// no average leave alpha as it is at the `centre`.
INLINE float4 with_straight_alpha(float4 sum, global const uchar *centre, const Pass *pass) {
    const uint format = SRC_FORMAT;
    if (!IS(WEIGHTED) || !IS_STRAIGHT(pass)) return sum;
    if (!HAS_SIGNS(pass)) return (float4)(sum.xyz * pass->total, sum.w);
    const float4 counts = counts_of(load_bits(centre, format), format);
    return (float4)(sum.xyz, PICK(counts, (int)READ_MAP(format) >> 9));
}

INLINE uint4 present_codes(Values values, global const uchar *centre, const Pass *pass,
                           Curve srgb) {
#if RANKS
    const uint4 codes = EACH_OF(uint4, code_of, values, SRC_FORMAT);
    return converted_codes(codes, 0, conversion_with(PLAIN_STEPS, pass), srgb);
#elif REDUCTION == REDUCTION_EXACT_SUM
    const long4 color = SWIZZLED(long4, values, (long)READ_MAP(SRC_FORMAT));
    return converted_integers(color, 0, conversion_with(PLAIN_STEPS, pass));
#else
    float4 sum = SWIZZLED(float4, values, (int)READ_MAP(KEPT_ORDER));
    sum = with_straight_alpha(sum, centre, pass);
    if (WEIGHS_BY_ALPHA(pass)) sum = unpremultiplied(sum);
    return converted_mean(sum, false, 0, conversion_with(PLAIN_STEPS, pass), srgb);
#endif
}

// The values are settled.
INLINE uint4 result_codes(Values values, bool missing, global const uchar *centre, const Pass *pass,
                          Curve srgb) {
    return MAY_MISS(pass) && missing ? marker_of(conversion_with(PLAIN_STEPS, pass))
                                     : present_codes(values, centre, pass, srgb);
}

INLINE void write_tap(global uchar *at, Tap tap, global const uchar *centre, const Pass *pass,
                      Curve srgb) {
    if (TO_PARTIALS) {
        store_partial(at, tap, pass);
        return;
    }
    const bool missing = says_missing(tap.tally, pass);
    store_codes(at, DST_FORMAT,
                result_codes(settled_values(tap, pass), missing, centre, pass, srgb));
}
