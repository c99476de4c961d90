// A CPU's work-item joins rows of values to one row. Across, it then folds that in half until one
// texel is left. See rows_cpu.cl.

INLINE void join_row(Kept *restrict totals, const Kept *restrict row, ulong width) {
    for (ulong i = 0; i < width * FLOATS; i++) totals[i] = JOINED(totals[i], row[i], 1);
}

INLINE void fold_row(Kept *row, ulong width) {
    for (; width > 1; width -= width / 2)
        join_row(row, row + (width - width / 2) * FLOATS, width / 2);
}

// Joins `count` texels that lie in rows of `width`, `step` bytes apart. The last may be short.
INLINE bool join_rows(Kept *totals, Kept *total_tallies, global const uchar *from, long step,
                      ulong width, ulong count, bool with_tallies, const Pass *pass, Curve srgb) {
    ROW(values); ROW(tallies);
    for (ulong done = 0; done < count; done += width, from += step) {
        const ulong own = LESSER(width, count - done);
        if (!read_row(from, own, done ? values : totals, done ? tallies : total_tallies,
                      with_tallies, pass, srgb))
            return false;
        if (done) join_row(totals, values, own);
        if (done && with_tallies) join_row(total_tallies, tallies, own);
    }
    return true;
}

// Across, a work-item takes one chunk in each of RUN rows.
KERNEL project_rows(PROJECTION_ARGUMENTS) {
    USE_PASS;
    ROW(totals); ROW(tallies);
    const bool is_across = op.is_across;
    const uint x = get_global_id(0) * (is_across ? 1 : op.share), z = get_global_id(2);
    const uint rows = is_across ? RUN : 1, top = get_global_id(1) * rows;
    for (uint y = top; y < LESSER(top + rows, op.extent.y); y++) {
        const ulong length = is_across ? chunk_length(x, op.chunk, op.size.x) : op.size.x - x;
        const ulong width = LESSER(length, op.share);
        const ulong count = is_across ? length : width * chunk_length(y, op.chunk, op.size.y);
        const long step = is_across ? width * pass->src.step_x : pass->src.step_y;
        global const uchar *from = src + (is_across ? texel_at(pass->src, x * op.chunk, y, z)
                                                    : texel_at(pass->src, x, y * op.chunk, z));
        bool with_tallies = NEEDS_TALLIES(pass);
        while (!join_rows(totals, tallies, from, step, width, count, with_tallies, pass, srgb))
            with_tallies = MAY_MISS(pass);
        if (is_across) fold_row(totals, width);
        if (is_across && with_tallies) fold_row(tallies, width);
        write_row(dst + texel_at(pass->dst, x, y, z), pass->dst.step_x, is_across ? 1 : width,
                  totals, tallies, with_tallies, 0, pass, srgb);
    }
}
