// A work-item takes a run along a row, which is the shorter the longer the program is.

KERNEL compute(COMPUTE_ARGUMENTS) {
    USE_INPUTS;
    const uint y = get_global_id(1), z = get_global_id(2);
    dst += texel_at(op.dst.view, 0, y, z);
    const long first = get_global_id(0) * op.run, end = LESSER(first + op.run, op.dst.extent.x);
    for (long x = first; x < end; x++) compute_texel(&in, dst, x, y, z, conversion);
}
