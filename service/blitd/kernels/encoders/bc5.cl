// BC5 is red and green, each on its own.

INLINE uint4 encode_block(Block block, uint effort, bool is_signed) {
    return (uint4)(encode_channel(block.r, effort, is_signed),
                   encode_channel(block.g, effort, is_signed));
}
