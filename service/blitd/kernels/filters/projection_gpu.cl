// Projections on a GPU. A strip is one piece here; see pieces_gpu.cl.

#define LOADS 4

// Joins `count` strips, `step` bytes apart. It loads several before it uses any, so that they wait
// for memory together.
INLINE void join_strips(Tap totals[STRIP], global const uchar *from, long step, int count,
                        const Pass *pass, Curve srgb) {
    EACH(i, STRIP) totals[i] = NO_TAP;
    if (STRIP == 1) {
        totals[0] = joined_line(NO_TAP, from, step, count, pass, srgb);
        return;
    }
    #pragma unroll 1
    for (; count > 0; count -= LOADS) {
        uint4 pieces[LOADS];
        #pragma unroll
        for (int n = 0; n < LOADS; n++, from += step) pieces[n] = n < count ? load_piece(from) : 0;
        EACH(n, LOADS) {
            if (n >= count) continue;
            EACH(i, STRIP) {
                const uint4 bits = texel_in(pieces[n], i, SRC_SIZE);
                const Tap tap = tap_of(bits, bits_are_missing(bits, pass), pass, srgb);
                totals[i] = joined(totals[i], tap, 1);
            }
        }
    }
}

// A work-item takes a strip of columns down one chunk.
KERNEL project_down(PROJECTION_ARGUMENTS) {
    USE_PASS;
    const ulong left = get_global_id(0) * STRIP;
    if (left >= op.extent.x) return;
    const uint y = get_global_id(1), z = get_global_id(2), width = op.extent.x - left;
    const uint count = chunk_length(y, op.chunk, op.size.y);
    src += texel_at(pass->src, left, y * op.chunk, z);
    dst += texel_at(pass->dst, left, y, z);
    if (width < STRIP) {
        for (uint i = 0; i < width; i++) {
            const Tap total =
                joined_line(NO_TAP, src + i * SRC_SIZE, pass->src.step_y, count, pass, srgb);
            write_tap(dst + i * pass->dst.step_x, total, 0, pass, srgb);
        }
        return;
    }
    Tap totals[STRIP];
    join_strips(totals, src, pass->src.step_y, count, pass, srgb);
    Values values[STRIP];
    Value tallies[STRIP];
    EACH(i, STRIP) {
        values[i] = TO_PARTIALS ? totals[i].values : settled_values(totals[i], pass);
        tallies[i] = totals[i].tally;
    }
    write_strip(dst, values, tallies, STRIP, 0, pass, srgb);
}

// A team of neighbouring work-items shares one chunk of a row. Dimension 0 of the grid has the
// rows' teams, and dimension 1 the chunks.
KERNEL project_across(PROJECTION_ARGUMENTS) {
    local Tap shares[GROUP];
    USE_PASS;
    const uint team = op.share, item = get_local_id(0), member = item % team;
    const uint x = get_global_id(1), y = (uint)get_global_id(0) / team, z = get_global_id(2);
    const uint length = y < op.extent.y ? chunk_length(x, op.chunk, op.size.x) : 0;
    const uint strips = length / STRIP, loose = length % STRIP;
    const long step = pass->src.step_x;
    src += texel_at(pass->src, (long)x * op.chunk, y, z);

    Tap totals[STRIP];
    join_strips(totals, src + member * STRIP * step, team * STRIP * step,
                (strips + team - 1 - member) / team, pass, srgb);
    Tap total = joined_line(NO_TAP, src + (strips * STRIP + member) * step, team * step,
                            (loose + team - 1 - member) / team, pass, srgb);
    EACH(i, STRIP) total = joined(total, totals[i], 1);
    // What the format lacks is not stored, so that the compiler can leave it out above.
    const int count = COMPONENTS(KEPT_ORDER);
    shares[item].values = (Values)(total.values.x, count > 1 ? total.values.y : 0,
                                   count > 2 ? total.values.z : 0, count > 3 ? total.values.w : 0);
    if (MAY_MISS(pass)) shares[item].tally = total.tally;
    WAIT_FOR_GROUP;
    // The first work-items each finish one team's row, so that the rest can retire.
    const uint row = y - item / team + item;
    if (item >= GROUP / team || row >= op.extent.y) return;
    total = NO_TAP;
    for (uint i = 0; i < team; i++) total = joined(total, shares[item * team + i], 1);
    write_tap(dst + texel_at(pass->dst, x, row, z), total, 0, pass, srgb);
}
