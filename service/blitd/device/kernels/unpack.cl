// Stored components to an array of plain numbers, each `word_size` bytes.

KERNEL unpack(global const uchar *restrict src, global uchar *restrict dst, View from, View to,
              uint4 extent, long component_step, uint format, uint word_size) {
    const uint z = get_global_id(2);
    FOR_EACH_TEXEL(x, y, extent) {
        global const uchar *texel = src + texel_at(from, x, y, z);
        uint4 codes = load_codes(texel, format);
        if (HAS_STENCIL(format)) {
            const uint stencil = texel[COMPONENT_SIZE(format)];
            codes.y = NUMBER(format) == NUMBER_FLOAT ? as_uint((float)stencil) : stencil;
        }
        global uchar *word = dst + texel_at(to, x, y, z);
        for (uint i = 0; i < COMPONENTS(format) + HAS_STENCIL(format); i++, word += component_step)
            store_word(word, word_size, PICK(codes, i));
    }
}
