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
    const uint4 outer = rings ? rings[2 * z] : (uint4)(0, 0, op.extent.xy);
    const uint4 inner = rings ? rings[2 * z + 1] : (uint4)0;
    const uint4 everywhere = READS_DESTINATION ? 0 : converted_codes(op.codes, 0, conversion, srgb);
    FOR_EACH_TEXEL(x, y, op.extent) {
        if (!is_within(outer, x, y) || is_within(inner, x, y)) continue;
        global uchar *to = dst + texel_at(op.dst, x, y, z);
        if (READS_DESTINATION) write_codes(to, op.codes, conversion, srgb);
        else store_codes(to, conversion.dst_format, everywhere);
    }
}
