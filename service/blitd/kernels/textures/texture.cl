// A texture unit. A value is four floats or four integers, and travels as its bits.

// A field of an argument, which is a constant in a specialised build. See `knowing` in unit.py.
// A build for SEVERAL_TEXTURES writes each one's constants into its fields, and inlines every read.
#if SPECIALISED && !SEVERAL_TEXTURES
#define KNOWN(argument, field) KNOWN_##field
#else
#define KNOWN(argument, field) (argument).field
#endif
#if SEVERAL_TEXTURES
#define READER INLINE
#else
#define READER static
#endif

#define ADDRESS(how, axis) (KNOWN(how, address) >> 4 * (axis) & 15)
#define REPEATS(mode) ((mode) == ADDRESS_REPEAT || (mode) == ADDRESS_MIRRORED_REPEAT)

typedef struct {
    global const uchar *memory;
    global const Level *levels;
    Curve srgb;
    Sampling how;
} Texture;

#define BORDER -1

#if ON_CPU
#define FLOOR __builtin_floorf
#define RINT __builtin_rintf
#else
#define FLOOR floor
#define RINT rint
#endif

INLINE uint4 codes_to_value(const Texture *texture, uint4 codes) {
    const uint format = KNOWN(texture->how, format);
    if (IS_INTEGER(format)) return SWIZZLED(uint4, codes, READ_MAP(format));
    return as_uint4(read_color(codes, format, KNOWN(texture->how, decodes), true, texture->srgb));
}

// Each index has been checked against the level's extent.
READER uint4 texel_value(const Texture *texture, global const Level *level, uint x, uint y,
                         uint z) {
#if HAS_BLOCKS
    if (!SEVERAL_TEXTURES || KNOWN(texture->how, has_blocks)) {
        global const uchar *block = texture->memory + texel_at(level->view, x / 4, y / 4, z);
        const float4 color = block_texel(block, KNOWN(texture->how, blocks), y % 4 * 4 + x % 4);
        return as_uint4(KNOWN(texture->how, decodes) ? decode_srgb(color) : color);
    }
#endif
    global const uchar *at = texture->memory + texel_at(level->view, x, y, z);
    return codes_to_value(texture, load_codes(at, KNOWN(texture->how, format)));
}

INLINE bool is_border(const Texture *texture, int x, int y, int z) {
    const Sampling *how = &texture->how;
    return (ADDRESS(*how, 0) == ADDRESS_CLAMP_TO_BORDER && x == BORDER) ||
           (ADDRESS(*how, 1) == ADDRESS_CLAMP_TO_BORDER && y == BORDER) ||
           (ADDRESS(*how, 2) == ADDRESS_CLAMP_TO_BORDER && z == BORDER);
}

INLINE uint4 tap(const Texture *texture, global const Level *level, int x, int y, int z) {
    return is_border(texture, x, y, z) ? texture->how.border : texel_value(texture, level, x, y, z);
}

INLINE int addressed(int index, int size, uint mode) {
    if (index >= 0 && index < size) return index;
    if (mode == ADDRESS_CLAMP_TO_BORDER) return BORDER;
    if (!REPEATS(mode)) return index < 0 ? 0 : size - 1;
    const int turn = (index % (2 * size) + 2 * size) % (2 * size);
    return turn < size ? turn : mode == ADDRESS_REPEAT ? turn - size : 2 * size - 1 - turn;
}

// The two texels around a coordinate, and the weight of the second.
typedef struct {
    int low, high;
    float weight;
} Pair;

// Brings any float, NaN too, to where it converts to an int safely.
INLINE float bounded(float value) {
    return value > -0x1p22f ? LESSER(value, 0x1p22f) : -0x1p22f;
}

// On a spatial axis, before the address mode has brought the texels into the level.
INLINE Pair unaddressed_pair(const Sampling *how, global const Level *level, float coordinate,
                             int axis, bool blends) {
    const float scale = PICK(level->scale, axis), period = PICK(how->period, axis);
    if (REPEATS(ADDRESS(*how, axis)))
        coordinate = FMA(-period, trunc(coordinate / period), coordinate);
    const float low = FLOOR(bounded(FMA(coordinate, scale, blends ? -0.5f : 0)));
    return (Pair){low, low + 1, blends ? saturated(FMA(coordinate, scale, -0.5f - low)) : 0};
}

INLINE Pair pair_on(const Sampling *how, global const Level *level, float4 at, int axis,
                    bool is_linear) {
    const int size = PICK(level->extent, axis);
    const float coordinate = PICK(at, axis);
    if (axis >= KNOWN(*how, dimensions)) {
        const bool is_layer = axis == KNOWN(*how, layer_axis);
        const int layer = is_layer ? CLAMPED((int)RINT(bounded(coordinate)), 0, size - 1) : 0;
        return (Pair){layer, layer, 0};
    }
    const uint mode = ADDRESS(*how, axis);
    const Pair pair = unaddressed_pair(how, level, coordinate, axis, is_linear);
    return (Pair){addressed(pair.low, size, mode), addressed(pair.high, size, mode), pair.weight};
}

// The four texels around a coordinate, and their Catmull-Rom weights. A layer has only the first.
typedef struct {
    int4 indices;
    float4 weights;
} Quad;

INLINE Quad quad_on(const Sampling *how, global const Level *level, float4 at, int axis) {
    if (axis >= KNOWN(*how, dimensions))
        return (Quad){(int4)pair_on(how, level, at, axis, false).low, (float4)(1, 0, 0, 0)};
    const int size = PICK(level->extent, axis);
    const uint mode = ADDRESS(*how, axis);
    const Pair pair = unaddressed_pair(how, level, PICK(at, axis), axis, true);
    const float t = pair.weight, s = 1 - t;
    return (Quad){(int4)(addressed(pair.low - 1, size, mode), addressed(pair.low, size, mode),
                         addressed(pair.high, size, mode), addressed(pair.high + 1, size, mode)),
                  (float4)(-0.5f * t * s * s, (1.5f * t - 2.5f) * t * t + 1,
                           (1.5f * s - 2.5f) * s * s + 1, -0.5f * s * t * t)};
}

INLINE bool is_finite(float4 at) {
    const float4 zeros = at - at;
    return zeros.x == 0 && zeros.y == 0 && zeros.z == 0;
}

// `weight` is that of all the texels in `counts`.
INLINE float4 counts_to_color(float4 counts, float weight, uint format) {
    const float4 unit = stored_unit(format);
    const float4 values =
        (float4)(exact_fraction(counts.x, unit.x), exact_fraction(counts.y, unit.y),
                 exact_fraction(counts.z, unit.z), exact_fraction(counts.w, unit.w));
    const float4 color = SWIZZLED(float4, values, (int)READ_MAP(format));
    return (float4)(color.xyz, HAS_ALPHA(format) ? color.w : weight);
}

// A weighted sum of taps. A build that knows a normalized format adds up the codes of its texels,
// and divides only once.
typedef struct {
    float4 values, counts;
    float counted;
} TapSum;

INLINE bool sums_counts(const Texture *texture) {
    return SPECIALISED && !HAS_BLOCKS && IS_NORMALIZED(KNOWN(texture->how, format)) &&
           !KNOWN(texture->how, decodes);
}

INLINE void add_tap(TapSum *sum, float weight, const Texture *texture, global const Level *level,
                    int x, int y, int z) {
    const uint format = KNOWN(texture->how, format);
    if (sums_counts(texture) && !is_border(texture, x, y, z)) {
        const uint4 bits = load_bits(texture->memory + texel_at(level->view, x, y, z), format);
        sum->counts += weight * counts_of(bits, format);
        sum->counted += weight;
    } else if (weight != 0) {
        // Nothing times an infinity would be NaN.
        sum->values += weight * as_float4(tap(texture, level, x, y, z));
    }
}

INLINE uint4 value_of_sum(const TapSum *sum, const Texture *texture) {
    if (!sums_counts(texture)) return as_uint4(sum->values);
    const uint format = KNOWN(texture->how, format);
    return as_uint4(sum->values + counts_to_color(sum->counts, sum->counted, format));
}

READER uint4 sample_cubic(const Texture *texture, global const Level *level, float4 at) {
    const Sampling *how = &texture->how;
    const Quad x = quad_on(how, level, at, 0), y = quad_on(how, level, at, 1),
               z = quad_on(how, level, at, 2);
    TapSum sum = {0};
    for (uint row = 0; row < 1 << 2 * (KNOWN(*how, dimensions) - 1); row++) {
        const uint j = row % 4, k = row / 4;
        const float weight = PICK(y.weights, j) * PICK(z.weights, k);
#if SPECIALISED && !HAS_BLOCKS
        #pragma unroll
#endif
        for (uint i = 0; i < 4; i++)
            add_tap(&sum, weight * PICK(x.weights, i), texture, level, PICK(x.indices, i),
                    PICK(y.indices, j), PICK(z.indices, k));
    }
    return value_of_sum(&sum, texture);
}

#if HAS_CUBES
READER float4 on_cube(const Texture *texture, float4 at);
READER float4 gradient_on_cube(float4 at, float4 gradient);
READER uint4 sample_seamless(const Texture *texture, global const Level *level, float4 at);
READER uint4 gather_seamless(const Texture *texture, float4 at, int component);
#define IS_CUBE(how) KNOWN(how, is_cube)
#define IN_LAYER(at) (IS_CUBE(texture->how) ? on_cube(texture, at) : (at))
#define ALONG_LAYER(at, step) (IS_CUBE(texture->how) ? gradient_on_cube(at, step) : (step))
#else
#define IS_CUBE(how) false
#define IN_LAYER(at) (at)
#define ALONG_LAYER(at, step) (step)
#endif

READER uint4 sample_level(const Texture *texture, uint number, float4 at) {
    global const Level *level = texture->levels + number;
    if (HAS_CUBIC && KNOWN(texture->how, is_cubic)) return sample_cubic(texture, level, at);
    const bool is_linear = KNOWN(texture->how, is_linear);
#if HAS_CUBES
    if (is_linear && KNOWN(texture->how, is_seamless)) return sample_seamless(texture, level, at);
#endif
    const Pair x = pair_on(&texture->how, level, at, 0, is_linear);
    const Pair y = pair_on(&texture->how, level, at, 1, is_linear);
    const Pair z = pair_on(&texture->how, level, at, 2, is_linear);
    if (!is_linear) return tap(texture, level, x.low, y.low, z.low);
    TapSum sum = {0};
#if SPECIALISED && !HAS_BLOCKS
    #pragma unroll
#endif
    for (uint corner = 0; corner < 1 << KNOWN(texture->how, dimensions); corner++) {
        const float weight = (corner & 1 ? x.weight : 1 - x.weight) *
                             (corner & 2 ? y.weight : 1 - y.weight) *
                             (corner & 4 ? z.weight : 1 - z.weight);
        add_tap(&sum, weight, texture, level, corner & 1 ? x.high : x.low,
                corner & 2 ? y.high : y.low, corner & 4 ? z.high : z.low);
    }
    return value_of_sum(&sum, texture);
}

READER uint4 sample_lod(const Texture *texture, float4 at, float lod) {
    const Sampling *how = &texture->how;
    at = IN_LAYER(at);
    if (!is_finite(at)) return how->border;
    if (SPECIALISED && !KNOWN(*how, has_levels)) return sample_level(texture, 0, at);
    lod = LESSER(GREATER(lod + how->lod_bias, how->min_lod), how->max_lod);
    lod = LESSER(GREATER(lod, 0), how->levels - 1);
    const uint level = KNOWN(*how, is_mip_linear) ? lod : ceil(lod + 0.5f) - 1;
    const float weight = KNOWN(*how, is_mip_linear) ? lod - level : 0;
    const uint4 finer = sample_level(texture, level, at);
    if (weight == 0) return finer;
    const uint4 coarser = sample_level(texture, level + 1, at);
    return as_uint4(as_float4(finer) * (1 - weight) + as_float4(coarser) * weight);
}

// With anisotropy, several probes along the longer gradient share its length between them.
READER uint4 sample_gradients(const Texture *texture, float4 at, float4 ddx, float4 ddy) {
    const float4 scale = texture->levels->scale;
    const float across = length((ALONG_LAYER(at, ddx) * scale).xyz);
    const float down = length((ALONG_LAYER(at, ddy) * scale).xyz);
    const float longer = GREATER(across, down), shorter = LESSER(across, down);
    // The margin keeps rounding from adding a probe at a whole ratio.
    const float wanted = ceil(longer / GREATER(shorter, 1) - 1e-4f);
    const float probes = wanted > 1 ? LESSER(wanted, texture->how.max_anisotropy) : 1;
    const float lod = log2(longer / probes);
    if (!KNOWN(texture->how, is_anisotropic) || probes == 1) return sample_lod(texture, at, lod);
    const int4 is_spatial = IS_CUBE(texture->how) ? (int4)(-1, -1, -1, 0) : scale != 0;
    const float4 along = is_spatial ? (across > down ? ddx : ddy) : (float4)0;
    float4 sum = 0;
    for (float probe = 1; probe <= probes; probe++)
        sum += as_float4(sample_lod(texture, at + along * (probe / (probes + 1) - 0.5f), lod));
    return as_uint4(sum / probes);
}

READER uint4 gather(const Texture *texture, float4 at, int component) {
    global const Level *level = texture->levels;
    at = IN_LAYER(at);
    if (!is_finite(at)) return PICK(texture->how.border, component);
#if HAS_CUBES
    if (KNOWN(texture->how, is_seamless)) return gather_seamless(texture, at, component);
#endif
    const Pair x = pair_on(&texture->how, level, at, 0, true);
    const Pair y = pair_on(&texture->how, level, at, 1, true);
    const int layer = pair_on(&texture->how, level, at, 2, true).low;
    uint4 values = 0;
    for (uint i = 0; i < 4; i++) {
        const uint4 value =
            tap(texture, level, i == 1 || i == 2 ? x.high : x.low, i < 2 ? y.high : y.low, layer);
        values = (uint4)(values.yzw, PICK(value, component));
    }
    return values;
}

// `at` is x, y, z and the level.
INLINE uint4 fetch(const Texture *texture, uint4 at) {
    if (at.w >= texture->how.levels) return 0;
    global const Level *level = texture->levels + at.w;
    const uint4 extent = level->extent;
    if (at.x >= extent.x || at.y >= extent.y || at.z >= extent.z) return 0;
    return texel_value(texture, level, at.x, at.y, at.z);
}

#define TEXTURE_ARGUMENTS \
    global const uchar *restrict memory, global const Level *restrict levels, \
    global const float *restrict curve, const Sampling how
#define USE_TEXTURE \
    USE_CURVE(srgb, curve); \
    const Texture texture = {memory, levels, srgb, how}
