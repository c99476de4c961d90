// BC3 is alpha, and then colors, which count even where they are hidden.

INLINE uint4 encode_block(Block block, uint effort, bool is_signed) {
    return (uint4)(encode_channel(block.a, effort, false), encode_colors(block, 1, false, effort));
}
