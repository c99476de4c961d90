// BC1 is colors, of which those with an alpha below one half become transparent black.

INLINE uint4 encode_block(Block block, uint effort, bool is_signed) {
    const float16 shown = block.a >= 0.5f ? (float16)1 : (float16)0;
    return (uint4)(encode_colors(block, shown, true, effort), 0, 0);
}
