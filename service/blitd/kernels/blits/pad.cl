// Blits one texel to a whole box, or in each layer to a ring: a rectangle less another.

// A rectangle is its first column and row, and then its width and height.
INLINE bool is_within(uint4 rectangle, uint x, uint y) {
    return x - rectangle.x < rectangle.z && y - rectangle.y < rectangle.w;
}

KERNEL pad(global uchar *restrict dst, global const float *restrict curve,
           global const uint4 *restrict rings, const Pad op) {
    const Conversion conversion = specialised(op.conversion);
    USE_CURVE(srgb, curve);
    const uint z = get_global_id(2);
    const bool has_rings = MAY_HAVE_RINGS && rings;
    const uint4 outer = has_rings ? rings[2 * z] : 0, inner = has_rings ? rings[2 * z + 1] : 0;
    const uint4 everywhere = READS_DESTINATION ? 0 : converted_codes(op.codes, 0, conversion, srgb);
    FOR_EACH_TEXEL(x, y, op.extent) {
        if (has_rings && (!is_within(outer, x, y) || is_within(inner, x, y))) continue;
        global uchar *to = dst + texel_at(op.dst, x, y, z);
        if (READS_DESTINATION) write_codes(to, op.codes, conversion, srgb);
        else store_codes(to, conversion.dst_format, everywhere);
    }
}
