// Copy and fill. A row is cut into the 16-byte chunks of the destination's own alignment, so that
// any box is written with wide stores, and only its two ends byte by byte.

typedef struct {
    ulong offset, row_pitch, slice_pitch;
} Rows;

INLINE ulong row_start(Rows rows) {
    return rows.offset + get_global_id(1) * rows.row_pitch + get_global_id(2) * rows.slice_pitch;
}

// Reads whole words only, which stay inside memory because its size is a multiple of 16.
INLINE uint4 load_chunk(global const uchar *src, ulong at) {
    if (at % 16 == 0) return *(global const uint4 *)(src + at);
    global const uint *word = (global const uint *)(src + (at & ~3UL));
    uint4 low = (uint4)(word[0], word[1], word[2], word[3]);
    uint shift = at % 4 * 8;
    if (shift == 0) return low;
    return low >> shift | (uint4)(low.yzw, word[4]) << (32 - shift);
}

KERNEL copy_rows(global const uchar *restrict src, global uchar *restrict dst,
                 Rows src_rows, Rows dst_rows, ulong row_bytes) {
    const ulong from = row_start(src_rows), start = row_start(dst_rows), stop = start + row_bytes;
    FOR_EACH_X(chunk, (stop + 15) / 16 - start / 16) {
        ulong at = (start / 16 + chunk) * 16;
        if (at >= start && at + 16 <= stop) {
            *(global uint4 *)(dst + at) = load_chunk(src, from + at - start);
        } else {
            for (ulong i = GREATER(at, start); i < LESSER(at + 16, stop); i++)
                dst[i] = src[from + i - start];
        }
    }
}

// The 16 bytes from `phase` on, of a texel repeated over 32.
INLINE ulong2 pattern_from(ulong4 repeated, uint phase) {
    ulong2 low = phase < 8 ? repeated.s01 : repeated.s12;
    ulong2 high = phase < 8 ? repeated.s12 : repeated.s23;
    ulong shift = phase % 8 * 8;
    return shift ? low >> shift | high << (64 - shift) : low;
}

KERNEL fill_rows(global uchar *dst, Rows rows, ulong row_bytes, uint texel_size,
                 ulong4 pattern, ulong4 mask) {
    const ulong start = row_start(rows), stop = start + row_bytes;
    const bool writes_all = (mask.s0 & mask.s1) == ~0UL;
    // Every texel size divides 48, so the pattern repeats each third chunk.
    const bool divides_16 = (texel_size & (texel_size - 1)) == 0;
    const uint lead = 48 - start % 16;
    FOR_EACH_X(chunk, (stop + 15) / 16 - start / 16) {
        ulong at = (start / 16 + chunk) * 16;
        uint phase = divides_16 ? lead & (texel_size - 1)
                                : (lead + (uint)(chunk % 3) * 16) % texel_size;
        ulong2 bits = pattern_from(pattern, phase);
        if (at >= start && at + 16 <= stop) {
            global ulong2 *target = (global ulong2 *)(dst + at);
            if (!writes_all) bits = *target ^ ((*target ^ bits) & pattern_from(mask, phase));
            *target = bits;
        } else {
            ulong2 changed = pattern_from(mask, phase);
            for (ulong i = GREATER(at, start); i < LESSER(at + 16, stop); i++) {
                uchar fresh = (i % 16 < 8 ? bits.s0 : bits.s1) >> (i % 8 * 8);
                uchar which = (i % 16 < 8 ? changed.s0 : changed.s1) >> (i % 8 * 8);
                dst[i] ^= (dst[i] ^ fresh) & which;
            }
        }
    }
}
