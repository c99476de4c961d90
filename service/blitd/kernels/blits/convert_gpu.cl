// Blits that do not scale. The destination's rows are plain; see convert.py.

#define CONVERT_ARGUMENTS \
    global const uchar *restrict src, global uchar *restrict dst, \
    global const float *restrict curve, const Convert op

#define SRC_BYTES (STRIP * SRC_SIZE)
#define DST_BYTES (STRIP * DST_SIZE)

INLINE uint4 converted_strip(uint4 words, uint4 old, Conversion conversion, Curve srgb) {
    uint4 result = 0;
    #pragma unroll
    for (uint i = 0; i < STRIP; i++) {
        uint4 bits = texel_in(words, MIRRORED ? STRIP - 1 - i : i, SRC_SIZE);
        if (!DOES(MOVE)) {
            const uint4 below = unpacked(texel_in(old, i, DST_SIZE), DST_FORMAT);
            bits = packed(converted_codes(unpacked(bits, SRC_FORMAT), below, conversion, srgb),
                          DST_FORMAT);
        }
        result = with_texel(result, bits, i, DST_SIZE);
    }
    return result;
}

// The source's rows are plain too, or MIRRORED. A work-item takes RUN strips of STRIP texels.
KERNEL convert_rows(CONVERT_ARGUMENTS) {
    const Conversion conversion = specialised(op.conversion);
    USE_CURVE(srgb, curve);
    src += texel_at(op.src, 0, get_global_id(1), get_global_id(2));
    dst += texel_at(op.dst, 0, get_global_id(1), get_global_id(2));
    const RowSplit split = split_in_strips(dst, op.extent.x, STRIP, DST_SIZE);
    const long step = MIRRORED ? -SRC_SIZE : SRC_SIZE;
    const ulong first = get_global_id(0) / GROUP * (RUN * GROUP) + get_local_id(0);
    global const uchar *from = src + (split.head + first * STRIP + MIRRORED * (STRIP - 1)) * step;
    global uchar *to = dst + (split.head + first * STRIP) * DST_SIZE;

    uint4 words[RUN], old[RUN];
    #pragma unroll
    for (int n = 0; n < RUN; n++) {
        if (first + n * GROUP >= split.whole) break;
        global const uchar *at = from + n * GROUP * STRIP * step;
        words[n] = STRIP > 1 ? load_strip(at, SRC_BYTES) : load_bits(at, SRC_FORMAT);
        old[n] = READS_DESTINATION ? load_strip(to + n * GROUP * DST_BYTES, DST_BYTES) : 0;
    }
    #pragma unroll
    for (int n = 0; n < RUN; n++) {
        if (first + n * GROUP >= split.whole) break;
        store_strip(to + n * GROUP * DST_BYTES, DST_BYTES,
                    converted_strip(words[n], old[n], conversion, srgb));
    }
    FOR_EACH_LOOSE(x, split) convert_texel(src + x * step, dst + x * DST_SIZE, conversion, srgb);
}

// The source's columns are plain. A square of SQUARE texels a side is read along those into local
// memory, and written along the destination's rows, so that both coalesce.
KERNEL convert_turned(CONVERT_ARGUMENTS) {
    // The odd length puts a column's texels into different banks.
    local Bits square[SQUARE][SQUARE + 1];
    const Conversion conversion = specialised(op.conversion);
    USE_CURVE(srgb, curve);
    const uint left = get_global_id(0) / GROUP * SQUARE, top = get_global_id(1) * SQUARE;
    const uint width = op.extent.x - left, height = op.extent.y - top, z = get_global_id(2);
    const uint along = get_local_id(0) % SQUARE, line = get_local_id(0) / SQUARE;
    enum { LINES = GROUP / SQUARE };

    global const uchar *from = src + texel_at(op.src, left + line, top + along, z);
    uint4 bits[SQUARE / LINES];
    #pragma unroll
    for (uint n = 0; n < SQUARE / LINES; n++, from += LINES * op.src.step_x)
        bits[n] = line + n * LINES < width && along < height ? load_bits(from, SRC_FORMAT) : 0;
    #pragma unroll
    for (uint n = 0; n < SQUARE / LINES; n++) square[line + n * LINES][along] = NARROWED(bits[n]);
    WAIT_FOR_GROUP;

    global uchar *to = dst + texel_at(op.dst, left + along, top + line, z);
    #pragma unroll 4
    for (uint y = line; y < SQUARE; y += LINES, to += LINES * op.dst.step_y) {
        if (y >= height || along >= width) continue;
        const uint4 texel = WIDENED(square[along][y]);
        if (DOES(MOVE) && PACKING(SRC_FORMAT)) store_word(to, DST_SIZE, texel.x);
        else write_codes(to, unpacked(texel, SRC_FORMAT), conversion, srgb);
    }
}
