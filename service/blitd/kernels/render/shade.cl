// The last step of a render: values through a window and a colour map, to 8 bits.

// 0 at the window's bottom and 1 at its top. Halves keep the widest window from overflowing.
INLINE float through_window(float value, float rest, float4 window) {
    const float above = (0.5f * value - 0.5f * window.x) + 0.5f * (rest - window.y);
    const float place =
        above / ((0.5f * window.z - 0.5f * window.x) + 0.5f * (window.w - window.y));
    return place > 0 ? LESSER(place, 0x1p32f) : 0;
}

// What a float leaves out of a 32-bit integer.
INLINE float rest_of(uint code, uint format) {
    if (!IS_INTEGER(format) || COMPONENT_SIZE(format) < 4) return 0;
    const long whole = IS_SIGNED(format) ? (long)(int)code : (long)code;
    return whole - (long)(float)whole;
}

INLINE float3 from_palette(float place, global const uchar *palette, uint size) {
    // A value on the edge between two steps takes the upper one, however it was rounded.
    const uint step = saturated(place) * size + 0x1p-12f;
    global const uchar *color = palette + 3 * LESSER(step, size - 1);
    return (float3)(color[0], color[1], color[2]) * (1 / 255.0f);
}

INLINE void write_shade(global uchar *to, float4 color, bool clear, uint tone,
                        Conversion conversion, Curve srgb) {
    if (tone != TONE_COLOR) color.xyz = luma(color);
    if (DOES(DECODE)) color = decode_srgb(color);
    write_color(to, color, clear, conversion, srgb);
    if (tone == TONE_BITONAL) *to = *to < 128 ? 0 : 255;
}

KERNEL shade(global const uchar *restrict src, global uchar *restrict dst,
             global const float4 *restrict measured_window, global const uchar *restrict palette,
             global const float *restrict srgb, const Shade op) {
    const Conversion conversion = specialised(op.conversion);
    const uint format = conversion.src_format;
    const float4 window = measured_window ? *measured_window : op.window;
    FOR_EACH_TEXEL(x, y, op.extent) {
        const uint4 codes = load_codes(src + texel_at(op.src, x, y, 0), format);
        const uint4 read = SWIZZLED(uint4, codes, READ_MAP(format));
        float4 color = codes_to_color(codes, format, true) * op.units;
        color.x = through_window(color.x, rest_of(read.x, format), window);
        color.y = through_window(color.y, rest_of(read.y, format), window);
        color.z = through_window(color.z, rest_of(read.z, format), window);
        if (op.exponent != 1) color.xyz = pow(color.xyz, (float3)op.exponent);
        color = SWIZZLED(float4, color, (int)conversion.swizzle);
        if (palette) color.xyz = from_palette(luma(color) * op.gain, palette, op.palette_size);
        global uchar *to = dst + texel_at(op.dst, x, y, 0);
        write_shade(to, color, is_missing(codes, conversion), op.tone, conversion, srgb);
    }
}
