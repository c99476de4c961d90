// One texel of a warp, for any texture and sampler.

#define WARP_ARGUMENTS \
    TEXTURE_ARGUMENTS, global const uchar *restrict map, global uchar *restrict dst, const Warp op

// A column of zeros must not turn an input that is not finite into NaN.
#define PLUS_PRODUCT(sum, column, input) ((column) != 0 ? (column) * (input) + (sum) : (sum))

INLINE void write_value(global uchar *to, uint4 value, Conversion conversion, Curve srgb) {
    const uint format = conversion.src_format;
    const long4 integers =
        IS_SIGNED(format) ? convert_long4(as_int4(value)) : convert_long4(value);
    if (DOES(INTEGERS)) {
        write_integers(to, integers, conversion);
        return;
    }
    const float4 color = IS_INTEGER(format) ? convert_float4(integers) : as_float4(value);
    const int4 is_nan = color != color;
    if (!DOES(FIND_MISSING) || !(is_nan.x | is_nan.y | is_nan.z | is_nan.w))
        write_color(to, color, false, conversion, srgb);
}

INLINE uint4 warped_value(const Texture *texture, global const uchar *map, const Warp *op, uint x,
                          uint y, uint z) {
    float4 input = (float4)(x + 0.5f, y + 0.5f, z + 0.5f, 0);
    if (KNOWN(*op, has_map)) {
        const uint format = KNOWN(*op, map_format);
        input = codes_to_color(load_codes(map + texel_at(op->map, x, y, z), format), format, true);
    }
    float4 at = op->columns[4];
    at = PLUS_PRODUCT(at, op->columns[0], input.x);
    at = PLUS_PRODUCT(at, op->columns[1], input.y);
    at = PLUS_PRODUCT(at, op->columns[2], input.z);
    at = PLUS_PRODUCT(at, op->columns[3], input.w);
    const float divisor = KNOWN(*op, divides) ? at.w : 1;
    if (divisor != 1) at /= divisor;

    const Sampling *how = &texture->how;
    if (KNOWN(*op, has_map) || !(KNOWN(*how, has_levels) || KNOWN(*how, is_anisotropic)))
        return sample_lod(texture, at, 0);
    if (IS_CUBE(*how)) return sample_gradients(texture, at, op->columns[0], op->columns[1]);
    const float4 ddx = (op->columns[0] - at * op->columns[0].w) / divisor;
    const float4 ddy = (op->columns[1] - at * op->columns[1].w) / divisor;
    return sample_gradients(texture, at, ddx, ddy);
}
