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

INLINE Pair pair_on(const Sampling *how, global const Level *level, float4 at, int axis,
                    bool is_linear) {
    const int size = PICK(level->extent, axis);
    float coordinate = PICK(at, axis);
    if (axis >= KNOWN(*how, dimensions)) {
        const bool is_layer = axis == KNOWN(*how, layer_axis);
        const int layer = is_layer ? CLAMPED((int)RINT(bounded(coordinate)), 0, size - 1) : 0;
        return (Pair){layer, layer, 0};
    }
    const uint mode = ADDRESS(*how, axis);
    const float scale = PICK(level->scale, axis), period = PICK(how->period, axis);
    if (REPEATS(mode)) coordinate = FMA(-period, trunc(coordinate / period), coordinate);
    const float low = FLOOR(bounded(FMA(coordinate, scale, is_linear ? -0.5f : 0)));
    const float weight = is_linear ? saturated(FMA(coordinate, scale, -0.5f - low)) : 0;
    return (Pair){addressed(low, size, mode), addressed(low + 1, size, mode), weight};
}

INLINE bool is_finite(float4 at) {
    const float4 zeros = at - at;
    return zeros.x == 0 && zeros.y == 0 && zeros.z == 0;
}

// `weight` is that of all the texels in `counts`.
INLINE float4 counts_to_color(float4 counts, float weight, uint format) {
    const float3 unit = stored_unit(format);
    const float4 values =
        (float4)(exact_fraction(counts.x, unit.x), exact_fraction(counts.y, unit.y),
                 exact_fraction(counts.z, unit.z), exact_fraction(counts.w, unit.x));
    const float4 color = SWIZZLED(float4, values, (int)READ_MAP(format));
    return (float4)(color.xyz, HAS_ALPHA(format) ? color.w : weight);
}

READER uint4 sample_level(const Texture *texture, uint number, float4 at) {
    global const Level *level = texture->levels + number;
    const bool is_linear = KNOWN(texture->how, is_linear);
    const Pair x = pair_on(&texture->how, level, at, 0, is_linear);
    const Pair y = pair_on(&texture->how, level, at, 1, is_linear);
    const Pair z = pair_on(&texture->how, level, at, 2, is_linear);
    if (!is_linear) return tap(texture, level, x.low, y.low, z.low);
    const uint format = KNOWN(texture->how, format);
    // A build that knows a normalized format adds up its codes, and divides only once.
    const bool sums_counts = SPECIALISED && !HAS_BLOCKS && IS_NORMALIZED(format) &&
                             !KNOWN(texture->how, decodes);
    float4 sum = 0, counts = 0;
    float counted = 0;
#if SPECIALISED && !HAS_BLOCKS
    #pragma unroll
#endif
    for (uint corner = 0; corner < 1 << KNOWN(texture->how, dimensions); corner++) {
        const float weight = (corner & 1 ? x.weight : 1 - x.weight) *
                             (corner & 2 ? y.weight : 1 - y.weight) *
                             (corner & 4 ? z.weight : 1 - z.weight);
        const int i = corner & 1 ? x.high : x.low, j = corner & 2 ? y.high : y.low,
                  k = corner & 4 ? z.high : z.low;
        if (sums_counts && !is_border(texture, i, j, k)) {
            const uint4 bits = load_bits(texture->memory + texel_at(level->view, i, j, k), format);
            counts += weight * counts_of(bits, format);
            counted += weight;
        } else if (weight != 0) {
            // Nothing times an infinity would be NaN.
            sum += weight * as_float4(tap(texture, level, i, j, k));
        }
    }
    return as_uint4(sums_counts ? sum + counts_to_color(counts, counted, format) : sum);
}

READER uint4 sample_lod(const Texture *texture, float4 at, float lod) {
    const Sampling *how = &texture->how;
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
    const float across = length((ddx * scale).xyz), down = length((ddy * scale).xyz);
    const float longer = GREATER(across, down), shorter = LESSER(across, down);
    // The margin keeps rounding from adding a probe at a whole ratio.
    const float wanted = ceil(longer / GREATER(shorter, 1) - 1e-4f);
    const float probes = wanted > 1 ? LESSER(wanted, texture->how.max_anisotropy) : 1;
    const float lod = log2(longer / probes);
    if (!KNOWN(texture->how, is_anisotropic) || probes == 1) return sample_lod(texture, at, lod);
    const float4 along = scale != 0 ? (across > down ? ddx : ddy) : (float4)0;
    float4 sum = 0;
    for (float probe = 1; probe <= probes; probe++)
        sum += as_float4(sample_lod(texture, at + along * (probe / (probes + 1) - 0.5f), lod));
    return as_uint4(sum / probes);
}

READER uint4 gather(const Texture *texture, float4 at, int component) {
    global const Level *level = texture->levels;
    if (!is_finite(at)) return PICK(texture->how.border, component);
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
