// Reduces each chunk of x or y to one texel. A projection along z has had its axes exchanged.

#define PROJECTION_ARGUMENTS \
    global const uchar *restrict src, global uchar *restrict dst, \
    global const float *restrict curve, const Projection op

// The last chunk of an axis may be short.
INLINE uint chunk_length(uint index, uint chunk, uint size) {
    return LESSER(chunk, size - index * chunk);
}

INLINE Tap joined_line(Tap total, global const uchar *at, long step, uint count, const Pass *pass,
                       Curve srgb) {
#if SPECIALISED
    #pragma unroll 4
#endif
    for (uint i = 0; i < count; i++, at += step) total = joined(total, load_tap(at, pass, srgb), 1);
    return total;
}

// Long sums are made in blocks, or rounding would grow with their length.
#define LONGEST_LINE 128

// Each texel takes its chunk by itself. This serves any format and layout.
KERNEL project_direct(PROJECTION_ARGUMENTS) {
    USE_PASS;
    const uint z = get_global_id(2);
    const long step = op.is_across ? pass->src.step_x : pass->src.step_y;
    FOR_EACH_TEXEL(x, y, op.extent) {
        const uint count = op.is_across ? chunk_length(x, op.chunk, op.size.x)
                                        : chunk_length(y, op.chunk, op.size.y);
        global const uchar *at = src + (op.is_across ? texel_at(pass->src, x * op.chunk, y, z)
                                                     : texel_at(pass->src, x, y * op.chunk, z));
        Tap total = NO_TAP;
        for (uint i = 0; i < count; i += LONGEST_LINE) {
            const uint length = LESSER(count - i, LONGEST_LINE);
            total = joined(total, joined_line(NO_TAP, at + i * step, step, length, pass, srgb), 1);
        }
        write_tap(dst + texel_at(pass->dst, x, y, z), total, 0, pass, srgb);
    }
}
