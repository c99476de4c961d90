// BC4 is red alone.

INLINE uint4 encode_block(Block block, uint effort, bool is_signed) {
    return (uint4)(encode_channel(block.r, effort, is_signed), 0, 0);
}
