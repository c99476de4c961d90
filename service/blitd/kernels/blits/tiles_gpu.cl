// Tiles on a GPU, with the sums between the passes in local memory. See tiles.cl.

// Four floats of a column's sums: one row of four components, two rows of two, or four of one.
#define QUAD_ROWS (CHANNELS_STORED == 1 ? 4 : CHANNELS_STORED == 2 ? 2 : 1)
#define QUADS (BAND_ROWS / QUAD_ROWS)
// The extra length puts the quads that neighbouring work-items read into different banks.
#define QUAD_PITCH (TILE_COLUMNS + QUAD_ROWS)
// A band's source rows are weighed this many at a time, and loaded LOADS at a time.
#define CHUNK_ROWS 96

typedef struct {
    Taps taps;
    // What brings its weights to a sum of 1.
    float share;
} Row;

INLINE Row row_at(const Axis *axis, uint y) {
    const Taps taps = taps_of(axis, y);
    float total = 0;
    for (uint tap = 0; tap < taps.count; tap++) total += weight_of(axis, taps, tap);
    return (Row){taps, reciprocal(total)};
}

INLINE float4 quad_of(const float4 sums[BAND_ROWS], uint quad) {
    const float4 *rows = sums + quad * QUAD_ROWS;
    if (QUAD_ROWS == 1) return rows[0];
    if (QUAD_ROWS == 2) return (float4)(rows[0].xy, rows[1].xy);
    return (float4)(rows[0].x, rows[1].x, rows[2].x, rows[3].x);
}

INLINE float4 row_in(float4 quad, uint row) {
    return QUAD_ROWS == 1 ? quad : QUAD_ROWS == 2 && row ? quad.zwzw : QUAD_ROWS == 2 ? quad
                                                                       : (float4)PICK(quad, row);
}

// Goes down a column, and adds each texel to all of the band's rows. It loads several before it
// uses any, so that they wait for memory together. Beyond the last row, the weights are 0.
INLINE void sum_down(float4 sums[BAND_ROWS], global const uchar *from, long step, int count,
                     local const float4 *weights, Conversion conversion, Curve srgb) {
    #pragma unroll 1
    for (; count > 0; count -= LOADS) {
        uint4 bits[LOADS];
        #pragma unroll
        for (int n = 0; n < LOADS; n++, from += step)
            bits[n] = n == 0 || n < count ? load_bits(from, SRC_FORMAT) : bits[0];
        #pragma unroll
        for (int n = 0; n < LOADS; n++, weights += 2) {
            const float4 color = in_stored_order(summand_or_nan(bits[n], conversion, srgb));
            const float4 upper = weights[0], lower = weights[1];
            #pragma unroll
            for (uint row = 0; row < 4; row++) {
                sums[row] += color * PICK(upper, row);
                sums[row + 4] += color * PICK(lower, row);
            }
        }
    }
}

// ABREAST neighbouring work-items lie along a row. The next ones take the other quads of those
// columns, so they share their weights.
INLINE void sum_across(global uchar *to, uint rows, Tile tile, const Part *part,
                       local const Columns *columns, local const float4 *quads,
                       Conversion conversion, Curve srgb) {
    const uint item = get_local_id(0), quad = item / ABREAST % QUADS, first_row = quad * QUAD_ROWS;
    const uint left = item / (QUADS * ABREAST) * ABREAST + item % ABREAST;
    to += first_row * part->dst.step_y;
    for (uint x = left; x < tile.width && first_row < rows; x += GROUP / QUADS) {
        const ushort2 taps = columns->taps[x];
        local const float4 *first = quads + quad * QUAD_PITCH + taps.x;
        local const float *weights = columns->weights + x * tile.x_taps;
        float4 sum = 0;
        #pragma unroll 4
        for (uint tap = 0; tap < taps.y; tap++) sum += first[tap] * weights[tap];
        global uchar *at = to + x * part->dst.step_x;
        #pragma unroll
        for (uint row = 0; row < QUAD_ROWS; row++, at += part->dst.step_y)
            if (!row || first_row + row < rows)
                write_mean(at, in_color_order(row_in(sum, row)), false, conversion, srgb);
    }
}

KERNEL scale_tiles(PART_ARGUMENTS) {
    local Columns columns;
    local Row rows[TALLEST_TILE];
    local float4 weights[2 * CHUNK_ROWS], quads[QUADS * QUAD_PITCH];
    local uint unsure_bands;
    USE_PART;
    const Tile tile = tile_at(&part, op.tiling);
    const uint item = get_local_id(0);
    if (!item) unsure_bands = 0;
    weigh_columns(&columns, tile, &part);
    // The last work-items take the rows, since the first have columns to weigh.
    if (GROUP - 1 - item < tile.bottom - tile.top)
        rows[GROUP - 1 - item] = row_at(&part.y, tile.top + GROUP - 1 - item);
    WAIT_FOR_GROUP;

    global const uchar *corner = src + texel_at(part.src, tile.left, 0, z);
    dst += texel_at(part.dst, tile.begin, tile.top, z);
    const uint height = tile.bottom - tile.top;
    for (uint top = 0; top < height; top += BAND_ROWS) {
        const uint band_rows = LESSER(BAND_ROWS, height - top);
        const Taps last = rows[top + band_rows - 1].taps;
        const uint first = rows[top].taps.first, end = last.first + last.count;
        float4 sums[BAND_ROWS] = {0};
        for (uint start = first; start < end; start += CHUNK_ROWS) {
            const uint count = LESSER(CHUNK_ROWS, end - start);
            const Row own = rows[top + LESSER(item % BAND_ROWS, band_rows - 1)];
            FOR_EACH_SHARED(i, (count + LOADS - 1) / LOADS * LOADS * BAND_ROWS) {
                const uint tap = start + i / BAND_ROWS - (uint)own.taps.first;
                ((local float *)weights)[i] =
                    tap < own.taps.count ? weight_of(&part.y, own.taps, tap) * own.share : 0;
            }
            WAIT_FOR_GROUP;
            if (item < tile.columns)
                sum_down(sums, corner + start * part.src.step_y + item * SRC_SIZE, part.src.step_y,
                         count, weights, conversion, srgb);
            // A NaN reaches every row of the band, even by a weight of 0.
            if (needs_care(in_color_order(sums[0]), conversion))
                atomic_or(&unsure_bands, 1 << top / BAND_ROWS);
            #pragma unroll
            for (uint quad = 0; quad < QUADS; quad++)
                quads[quad * QUAD_PITCH + item] = quad_of(sums, quad);
            WAIT_FOR_GROUP;
        }
        if (!DOES(FIND_MISSING) || !(unsure_bands >> top / BAND_ROWS & 1))
            sum_across(dst + top * part.dst.step_y, band_rows, tile, &part, &columns, quads,
                       conversion, srgb);
    }
#if STEPS & STEP_FIND_MISSING
    for (uint row = 0; row < height && unsure_bands; row++)
        if (unsure_bands >> row / BAND_ROWS & 1)
            careful_row(corner, dst + row * part.dst.step_y, tile.top + row, tile, &part, &columns,
                        (local Sum *)quads, (local float *)weights, conversion, srgb);
#endif
}
