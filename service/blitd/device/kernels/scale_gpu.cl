// Scalings of 8-bit colour, shaped for a GPU. See scale.cl.

// Lookups at random places are quicker in local memory than in the cache.
#define LOAD_CURVE(curve) \
    local float curve[256]; \
    for (uint i = get_local_id(0); LIGHT && i < 256; i += GROUP) curve[i] = srgb[i]; \
    if (LIGHT) barrier(CLK_LOCAL_MEM_FENCE)

// Each byte is put under an exponent that makes it count in ones, because a GPU converts integers
// at an eighth of its rate.
INLINE float4 codes_of(uint word) {
    const uint4 bytes = (uint4)(word, word, word >> 16, word >> 16) & (uint2)(0xFF, 0xFF00).xyxy;
    const float4 large = (float2)(0x1p23f, 0x1p15f).xyxy;
    return as_float4(bytes | as_uint4(large)) - large;
}

INLINE float4 decoded(uint word, local const float *curve) {
    float4 color = codes_of(word);
    if (LIGHT)
        color.xyz = (float3)(curve[word & 255], curve[word >> 8 & 255], curve[word >> 16 & 255]);
    return WEIGHTED ? premultiplied(color) : color;
}

// Only a filter with negative lobes `overshoots` the range of codes.
INLINE uint encoded(float4 sum, bool overshoots) {
    if (WEIGHTED) sum.xyz *= sum.w > 0 ? native_recip(sum.w) : 0;
    if (LIGHT) {
        const float3 root = native_exp2(native_log2(sum.xyz) * (1 / 2.4f));
        sum.xyz = sum.xyz < 0.0031308f ? sum.xyz * (255 * 12.92f)
                                       : root * (255 * 1.055f) - 255 * 0.055f;
    }
    if (overshoots) sum = clamp(sum, 0.0f, 255.0f);
    const uint4 codes = as_uint4(sum + 0x1.8p23f);
    return (codes.x + (codes.y << 8) & 0xFFFF) + (codes.z + (codes.w << 8) << 16);
}

// The mean of each SIDE × SIDE texels, whose rows are aligned for wide loads.
KERNEL scale_blocks(SCALE_ARGUMENTS) {
    LOAD_CURVE(curve);
    const uint x = get_global_id(0), top = get_global_id(1) * RUN;
    if (x >= op.width) return;
    uint results[RUN];
    #pragma unroll
    for (uint n = 0; n < RUN; n++) {
        const uint y = LESSER(top + n, op.height - 1);
        global const uchar *from = src + texel_at(op.src, x * SIDE, y * SIDE, get_global_id(2));
        float4 sum = 0;
        #pragma unroll
        for (uint row = 0; row < SIDE; row++, from += op.src.step_y) {
            #pragma unroll
            for (uint i = 0; i < SIDE; i += 4) {
                const uint4 words = SIDE == 2 ? (*(global const uint2 *)from).xyxy
                                               : *(global const uint4 *)(from + 4 * i);
                sum += decoded(words.x, curve);
                sum += decoded(words.y, curve);
                if (SIDE > 2) sum += decoded(words.z, curve), sum += decoded(words.w, curve);
            }
        }
        results[n] = encoded(sum * (1.0f / (SIDE * SIDE)), false);
    }
    global uchar *to = dst + texel_at(op.dst, x, top, get_global_id(2));
    #pragma unroll
    for (uint n = 0; n < RUN; n++, to += op.dst.step_y)
        if (top + n < op.height) store_word(to, SIZE, results[n]);
}

INLINE float4 mixed(uint2 words, float2 weights, local const float *curve) {
    return decoded(words.x, curve) * weights.x + decoded(words.y, curve) * weights.y;
}

// At most two taps on each axis. All loads come first, so that they wait for memory together.
KERNEL scale_bilinear(SCALE_ARGUMENTS) {
    LOAD_CURVE(curve);
    const uint x = get_global_id(0), top = get_global_id(1) * RUN;
    if (x >= op.width) return;
    const uint4 across = ((global const uint4 *)x_taps)[x];
    global const uchar *column = src + texel_at(op.src, across.s0, 0, get_global_id(2));
    const uint right = (across.s1 - 1) * SIZE;
    uint4 down[RUN], words[RUN];
    #pragma unroll
    for (uint n = 0; n < RUN; n++) {
        down[n] = ((global const uint4 *)y_taps)[LESSER(top + n, op.height - 1)];
        global const uchar *upper = column + down[n].s0 * op.src.step_y;
        global const uchar *lower = upper + (down[n].s1 > 1 ? op.src.step_y : 0);
        words[n] = (uint4)(load_word(upper, SIZE), load_word(upper + right, SIZE),
                           load_word(lower, SIZE), load_word(lower + right, SIZE));
    }
    global uchar *to = dst + texel_at(op.dst, x, top, get_global_id(2));
    float4 lower;
    #pragma unroll
    for (uint n = 0; n < RUN; n++, to += op.dst.step_y) {
        // One row's lower texels are often the next one's upper.
        const bool follows = n && down[n].s0 == down[n - 1].s0 + down[n - 1].s1 - 1;
        const float4 upper = follows ? lower : mixed(words[n].xy, as_float2(across.s23), curve);
        lower = mixed(words[n].zw, as_float2(across.s23), curve);
        const float4 sum = upper * as_float(down[n].s2) + lower * as_float(down[n].s3);
        if (top + n < op.height) store_word(to, SIZE, encoded(sum, false));
    }
}

// Both passes of a separable filter, with the sums between them in local memory.
KERNEL scale_tiles(SCALE_ARGUMENTS) {
    // The odd length puts a column's rows in different banks.
    local float4 sums[TILE_ROWS][TILE_COLUMNS + 1];
    LOAD_CURVE(curve);
    const uint item = get_local_id(0), band = get_global_id(1);
    const Tile tile = tile_at(get_global_id(0) / GROUP, band, src, x_taps, y_taps, &op);

    // A work-item goes down a column, and adds each texel to all of the tile's rows.
    float4 down[TILE_ROWS] = {0};
    global const uchar *from = tile.corner + LESSER(item, tile.columns - 1) * SIZE;
    #pragma unroll 4
    for (uint i = 0; i < tile.rows; i++, from += op.src.step_y) {
        const float8 weights = ((global const float8 *)tile.weights)[i];
        const float4 color = decoded(load_word(from, SIZE), curve);
        #pragma unroll
        for (uint row = 0; row < TILE_ROWS; row++)
            down[row] += color * ((const float *)&weights)[row];
    }
    #pragma unroll
    for (uint row = 0; row < TILE_ROWS; row++) sums[row][item] = down[row];
    barrier(CLK_LOCAL_MEM_FENCE);

    // Neighbouring work-items take the rows of one column, so they share its weights.
    const uint row = item % TILE_ROWS, y = band * TILE_ROWS + row;
    if (y >= op.height) return;
    for (uint x = tile.begin + item / TILE_ROWS; x < tile.end; x += GROUP / TILE_ROWS) {
        global const uint *taps = x_taps + x * op.x_words;
        local const float4 *first = &sums[row][taps[0] - tile.left];
        float4 sum = 0;
        #pragma unroll 4
        for (uint i = 0; i < taps[1]; i++) sum += first[i] * as_float(taps[2 + i]);
        global uchar *to = dst + texel_at(op.dst, x, y, get_global_id(2));
        if (CONVERTS) write_converted(to, sum, op.conversion, srgb);
        else store_word(to, SIZE, encoded(sum, true));
    }
}
