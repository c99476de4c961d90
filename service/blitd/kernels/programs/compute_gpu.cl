// A work-item takes a few texels of a row, or for a simple program RUN strips of STRIP texels.

// A strip of each image, and of the destination as it was.
typedef struct {
    uint4 images[IMAGES + 1], old;
} Strips;

INLINE uint4 computed_strip(const Inputs *in, Strips strips, uint x, uint y, uint z,
                            Conversion conversion) {
    uint4 result = 0;
    #pragma unroll
    for (uint i = 0; i < STRIP; i++) {
        uint4 here[IMAGES + 1];
#define TAKE_TEXEL(n) here[n] = unpacked(texel_in(strips.images[n], i, STRIDE_##n), FORMAT_##n);
        FOR_EACH_READ_HERE(TAKE_TEXEL)
        const uint4 below = unpacked(texel_in(strips.old, i, DST_SIZE), DST_FORMAT);
        const uint4 bits = program(in, here, x + i, y, z);
        const uint4 codes = result_codes(bits, below, conversion, in->srgb);
        result = with_texel(result, packed(codes, DST_FORMAT), i, DST_SIZE);
    }
    return result;
}

KERNEL compute(COMPUTE_ARGUMENTS) {
    USE_INPUTS;
    const uint y = get_global_id(1), z = get_global_id(2);
    const uint first = get_global_id(0) / GROUP * (op.run * GROUP) + get_local_id(0);
    dst += texel_at(op.dst.view, 0, y, z);
#if STRIP == 1
    const uint end = LESSER(first + op.run * GROUP, op.dst.extent.x);
    #pragma unroll 1
    for (uint x = first; x < end; x += GROUP) compute_texel(&in, dst, x, y, z, conversion);
#else
    const uint bytes = STRIP * DST_SIZE;
    const RowSplit split = split_in_strips(dst, op.dst.extent.x, STRIP, DST_SIZE);
    const uint end = LESSER(first + RUN * GROUP, split.whole);

    Strips waiting[RUN] = {0};
    #pragma unroll
    for (uint turn = 0; turn < RUN; turn++) {
        if (first + turn * GROUP >= end) break;
        const ulong x = split.head + (first + turn * GROUP) * STRIP;
#define LOAD_STRIP(n) \
    waiting[turn].images[n] = \
        load_strip(row_of(&in.images[n], y, z) + x * STRIDE_##n, STRIP * STRIDE_##n);
        FOR_EACH_READ_HERE(LOAD_STRIP)
        if (READS_DESTINATION) waiting[turn].old = load_strip(dst + x * DST_SIZE, bytes);
    }
    // The strips move up, so that they stay in registers without more copies of the program.
    #pragma unroll 1
    for (uint strip = first; strip < end; strip += GROUP) {
        const ulong x = split.head + strip * STRIP;
        store_strip(dst + x * DST_SIZE, bytes, computed_strip(&in, waiting[0], x, y, z, conversion));
        #pragma unroll
        for (uint turn = 1; turn < RUN; turn++) waiting[turn - 1] = waiting[turn];
    }
    FOR_EACH_LOOSE(x, split) compute_texel(&in, dst, x, y, z, conversion);
#endif
}
