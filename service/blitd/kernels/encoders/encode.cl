// Each work-item compresses one block, with the `encode_block` of its format.

// A block that reaches past the edge repeats the texels that it has, so that they weigh alike.
INLINE Block load_block(global const uchar *src, Encoding encoding, uint left, uint top, uint z) {
    const uint width = LESSER(encoding.extent.x - left, 4),
               height = LESSER(encoding.extent.y - top, 4);
    Block block = {0, 0, 0, 0};
    for (uint texel = 0; texel < 16; texel++) {
        const uint x = left + texel % 4 % width, y = top + texel / 4 % height;
        const uint4 codes = load_codes(src + texel_at(encoding.src, x, y, z), encoding.format);
        const float4 color = codes_to_color(codes, encoding.format, true);
        // Shifting each one in needs no index that varies, which would put the block in memory.
        block.r = (float16)(block.r.s12345678, block.r.s9abc, block.r.sdef, color.x);
        block.g = (float16)(block.g.s12345678, block.g.s9abc, block.g.sdef, color.y);
        block.b = (float16)(block.b.s12345678, block.b.s9abc, block.b.sdef, color.z);
        block.a = (float16)(block.a.s12345678, block.a.s9abc, block.a.sdef, color.w);
    }
    return block;
}

KERNEL encode(global const uchar *src, global uchar *dst, const Encoding encoding) {
    const uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (4 * x >= encoding.extent.x) return;
    const Block block = load_block(src, encoding, 4 * x, 4 * y, z);
    const uint4 bits = encode_block(block, encoding.effort, encoding.is_signed);
    global uint *at = (global uint *)(dst + texel_at(encoding.dst, x, y, z));
    at[0] = bits.x, at[1] = bits.y;
    if (BLOCK_BYTES == 16) at[2] = bits.z, at[3] = bits.w;
}
