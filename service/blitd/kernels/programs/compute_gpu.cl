// A work-item takes one texel, or for a simple program RUN strips of STRIP texels.

INLINE uint4 computed_strip(const Inputs *in, const uint4 *strips, uint4 old, uint x, uint y,
                            uint z, Conversion conversion) {
    uint4 result = 0;
    #pragma unroll
    for (uint i = 0; i < STRIP; i++) {
        uint4 here[IMAGES + 1];
#define TAKE_TEXEL(n) here[n] = unpacked(texel_in(strips[n], i, STRIDE_##n), FORMAT_##n);
        FOR_EACH_READ_HERE(TAKE_TEXEL)
        const uint4 below = unpacked(texel_in(old, i, DST_SIZE), DST_FORMAT);
        const uint4 codes = result_codes(program(in, here, x + i, y, z), below, conversion, in->srgb);
        result = with_texel(result, packed(codes, DST_FORMAT), i, DST_SIZE);
    }
    return result;
}

KERNEL compute(COMPUTE_ARGUMENTS) {
    USE_INPUTS;
    const uint y = get_global_id(1), z = get_global_id(2);
    dst += texel_at(op.dst.view, 0, y, z);
#if STRIP == 1
    if (get_global_id(0) < op.dst.extent.x)
        compute_texel(&in, dst, get_global_id(0), y, z, conversion);
#else
    // Strips begin where the destination is aligned, as in convert_rows.
    const uint bytes = STRIP * DST_SIZE, unit = STORE_UNIT(bytes);
    const uint lead =
        DST_SIZE % 3 ? -(size_t)dst % unit / DST_SIZE : (size_t)dst % unit * 3 / DST_SIZE;
    const RowSplit split = split_row(op.dst.extent.x, lead, STRIP);
    const ulong first = get_global_id(0) / GROUP * (RUN * GROUP) + get_local_id(0);

    uint4 strips[RUN][IMAGES + 1], old[RUN];
    #pragma unroll
    for (uint turn = 0; turn < RUN; turn++) {
        if (first + turn * GROUP >= split.whole) break;
        const ulong x = split.head + (first + turn * GROUP) * STRIP;
#define LOAD_STRIP(n) \
    strips[turn][n] = load_strip(row_of(&in.images[n], y, z) + x * STRIDE_##n, STRIP * STRIDE_##n);
        FOR_EACH_READ_HERE(LOAD_STRIP)
        old[turn] = READS_DESTINATION ? load_strip(dst + x * DST_SIZE, bytes) : 0;
    }
    #pragma unroll
    for (uint turn = 0; turn < RUN; turn++) {
        if (first + turn * GROUP >= split.whole) break;
        const ulong x = split.head + (first + turn * GROUP) * STRIP;
        store_strip(dst + x * DST_SIZE, bytes,
                    computed_strip(&in, strips[turn], old[turn], x, y, z, conversion));
    }
    FOR_EACH_LOOSE(x, split) compute_texel(&in, dst, x, y, z, conversion);
#endif
}
