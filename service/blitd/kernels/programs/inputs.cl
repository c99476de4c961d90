// What a program reads, and how its result is written. compute.py declares the FOR_EACH lists.

typedef struct {
    global const uchar *memory;
    Box box;
} Image;

typedef struct {
    Image images[IMAGES + 1];
#if TEXTURES
    Texture textures[TEXTURES];
#endif
    global const uint *words, *tables;
    Curve srgb;
} Inputs;

// `here` has the codes at this position, of the images that are read there. The result is the bits
// of four floats or ints.
#define PROGRAM INLINE uint4 program(const Inputs *in, const uint4 *here, int x, int y, int z)
PROGRAM;

INLINE global const uchar *row_of(const Image *image, long y, long z) {
    return image->memory + texel_at(image->box.view, 0, y, z);
}

INLINE uint4 codes_at(const Image *image, uint format, long x, long y, long z) {
    const uint4 last = image->box.extent - 1;
    x = CLAMPED(x, 0L, (long)last.x), y = CLAMPED(y, 0L, (long)last.y);
    z = CLAMPED(z, 0L, (long)last.z);
    return load_codes(row_of(image, y, z) + x * element_size(format), format);
}

INLINE uint4 value_of(uint4 codes, uint format, bool decodes, Curve srgb) {
    if (IS_INTEGER(format)) return SWIZZLED(uint4, codes, READ_MAP(format));
    return as_uint4(read_color(codes, format, decodes, true, srgb));
}

INLINE uint4 stored_value(uint4 codes, uint format) {
    if (!IS_NORMALIZED(format)) return value_of(codes, format, false, 0);
    const uint4 value = SWIZZLED(uint4, codes, READ_MAP(format));
    return (uint4)(value.xyz, HAS_ALPHA(format) ? value.w : greatest_code(format, 0));
}

// Each texture has readers of its own, which know its format and sampler.
#define DEFINE_READERS(n) \
    static uint4 sample_##n(Texture texture, float4 at, float lod) { \
        CHOICES_##n(texture.how); \
        return sample_lod(&texture, at, lod); \
    } \
    static uint4 gradients_##n(Texture texture, float4 at, float4 ddx, float4 ddy) { \
        CHOICES_##n(texture.how); \
        return sample_gradients(&texture, at, ddx, ddy); \
    } \
    static uint4 fetch_##n(Texture texture, uint4 at) { \
        CHOICES_##n(texture.how); \
        return fetch(&texture, at); \
    } \
    static uint4 gather_##n(Texture texture, float4 at, int component) { \
        CHOICES_##n(texture.how); \
        return gather(&texture, at, component); \
    }
FOR_EACH_TEXTURE(DEFINE_READERS)

#if !TEXTURES
typedef uint Level, Sampling;
#endif
#define DECLARE_IMAGE(n) global const uchar *restrict image_##n,
#define DECLARE_TEXTURE(n) global const uchar *restrict texture_##n,
#define COMPUTE_ARGUMENTS \
    FOR_EACH_IMAGE(DECLARE_IMAGE) FOR_EACH_TEXTURE(DECLARE_TEXTURE) \
    global const Box *restrict boxes, global const Level *restrict levels, \
    global const Sampling *restrict samplings, global const uint *restrict words, \
    global const uint *restrict tables, global const float *restrict curve, \
    global uchar *restrict dst, const Compute op

// What is written through one restricted pointer must not be read through another.
#define TAKE_IMAGE(n) in.images[n] = (Image){IS_DST_##n ? dst : image_##n, boxes[n]};
#define TAKE_TEXTURE(n) \
    in.textures[n] = (Texture){texture_##n, levels, srgb, samplings[n]}; \
    levels += samplings[n].levels;
#define USE_INPUTS \
    const Conversion conversion = specialised(op.conversion); \
    USE_CURVE(srgb, curve); \
    Inputs in; \
    in.words = words, in.tables = tables, in.srgb = srgb; \
    FOR_EACH_IMAGE(TAKE_IMAGE) \
    FOR_EACH_TEXTURE(TAKE_TEXTURE)

INLINE uint4 result_codes(uint4 result, uint4 below, Conversion conversion, Curve srgb) {
    if (COUNTS_CODES) {
        const float4 counts = as_float4(result), unit = stored_unit(DST_FORMAT);
        const float4 codes = (float4)(MATH(rint)(counts.x), MATH(rint)(counts.y),
                                      MATH(rint)(counts.z), MATH(rint)(counts.w));
        // Only codes of 24 bits need the slower and more exact way.
        result = as_uint4(COMPONENT_SIZE(DST_FORMAT) == 3 ? codes / unit : codes * (1 / unit));
    }
    return converted_codes(result, below, conversion, srgb);
}

// `row` is the destination's.
INLINE void compute_texel(const Inputs *in, global uchar *row, long x, uint y, uint z,
                          Conversion conversion) {
    uint4 here[IMAGES + 1];
#define LOAD_TEXEL(n) here[n] = load_codes(row_of(&in->images[n], y, z) + x * STRIDE_##n, FORMAT_##n);
    FOR_EACH_READ_HERE(LOAD_TEXEL)
    global uchar *to = row + x * DST_SIZE;
    const uint4 result = program(in, here, x, y, z);
    store_codes(to, DST_FORMAT,
                result_codes(result, load_below(to, conversion), conversion, in->srgb));
}
