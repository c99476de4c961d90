// Encodes a BC7 block. Partitions are ranked by an estimate, the likely choices by a quick fit, and
// the finalists by a thorough one.
//
// A *variant* is the bits that follow a mode's number: a partition, or a rotation and a selector.

typedef struct {
    // How many of each mode's variants get a quick fit.
    uchar variants[8];
    // How many choices then get a thorough one, and from how many of the REACHES.
    uchar finalists, reaches;
} Bc7Search;

constant Bc7Search BC7_SEARCHES[] = {
    [EFFORT_FAST] = {{0, 1, 0, 1, 1, 1, 1, 1}, 1, 2},
    [EFFORT_NORMAL] = {{1, 3, 0, 3, 8, 4, 1, 3}, 1, 3},
    [EFFORT_BEST] = {{4, 12, 6, 12, 8, 4, 1, 12}, 6, 5},
};

// Modes with the same partitions are neighbours, and share a ranking.
constant uchar BC7_MODE_ORDER[8] = {5, 6, 4, 7, 1, 3, 0, 2};

// Between the shares that suit indices of two bits and of three; see `ranked_partitions`.
#define SHARE_ALONG 0.015f

typedef struct {
    Block block;
    // The squared error of storing no alpha.
    float error_if_opaque;
    // The low bits that keep an opaque block opaque, and a clear one clear, if alpha is stored.
    uint alpha_low_bits;
} Bc7Source;

INLINE float16 nearest_bytes(float16 values) {
    return ROUNDED(within(values, 0, 1) * 255);
}

INLINE Bc7Source source_of(Block values) {
    const Block block = {nearest_bytes(values.r), nearest_bytes(values.g), nearest_bytes(values.b),
                         nearest_bytes(values.a)};
    const float error_if_opaque = sum_of((255 - block.a) * (255 - block.a));
    const uint low_bits = error_if_opaque == 0   ? BOTH_ODD
                          : sum_of(block.a) == 0 ? BOTH_EVEN
                                                 : ANY_LOW_BITS;
    return (Bc7Source){block, error_if_opaque, low_bits};
}

// The channel that is stored in alpha's place.
INLINE int rotated_channel(Bc7Mode mode, uint variant) {
    return mode.rotation_bits ? (variant + 3) & 3 : 3;
}

INLINE bool has_second_indices(Bc7Mode mode, uint variant, uint number) {
    return mode.second_index_bits && number != variant >> mode.rotation_bits;
}

// Where a mode has two sets of indices, part 1 is the rotated channel and part 0 the other three.
// Otherwise the parts are the subsets.
INLINE Part part_of(Bc7Mode mode, uint variant, uint number, uint alpha_low_bits) {
    if (mode.second_index_bits) {
        const float4 rotated =
            (int4)(0, 1, 2, 3) == rotated_channel(mode, variant) ? (float4)1 : (float4)0;
        return (Part){
            1, number ? rotated : 1 - rotated, number ? mode.alpha_bits : mode.color_bits,
            NO_LOW_BITS,
            has_second_indices(mode, variant, number) ? mode.second_index_bits : mode.index_bits};
    }
    const uint low_bits = mode.alpha_bits                 ? alpha_low_bits
                          : mode.low_bits_per_subset == 2 ? ANY_LOW_BITS
                          : mode.low_bits_per_subset == 1 ? BOTH_EVEN | BOTH_ODD
                                                          : NO_LOW_BITS;
    const float4 channels = (float4)(1, 1, 1, mode.alpha_bits != 0);
    return (Part){members_of(mode.subsets, variant, number), channels,
                  mode.color_bits + (low_bits != NO_LOW_BITS), low_bits, mode.index_bits};
}

// Writes a part's ends and indices. `colors` is where the first end of the block begins.
INLINE ulong2 with_part(ulong2 bits, uint colors, Bc7Mode mode, uint variant, uint number,
                        Part part, Fit fit) {
    const uint anchors = anchors_of(mode.subsets, variant);
    if (must_reverse(fit.indices, steps_of(part), part.members, anchors))
        fit = (Fit){{fit.line.high, fit.line.low}, steps_of(part) - fit.indices};

    const uint subset = mode.subsets > 1 ? number : 0, ends = 2 * mode.subsets;
    const uint rotated = rotated_channel(mode, variant);
    const uint width = part.end_bits - (part.low_bits != NO_LOW_BITS);
    float4 low = fit.line.low, high = fit.line.high, channels = part.channels;
    // The vectors turn, so that no index varies, and are as they were after the fourth turn.
    for (uint channel = 0; channel < 4; channel++) {
        const uint place = channel == rotated ? 3 : channel == 3 ? rotated : channel;
        const uint pair = (uint)low.x >> (8 - width) | (uint)high.x >> (8 - width) << width;
        const uint at = colors + place * ends * mode.color_bits + 2 * subset * width;
        bits = with_bits(bits, at, channels.x != 0 ? pair : 0);
        low = low.yzwx, high = high.yzwx, channels = channels.yzwx;
    }

    const uint low_bits = colors + ends * (3 * mode.color_bits + mode.alpha_bits),
               per_subset = mode.low_bits_per_subset, shift = 8 - part.end_bits;
    const uint pair = ((uint)low.x >> shift & 1) | ((uint)high.x >> shift & 1) << 1;
    bits = with_bits(bits, low_bits + subset * per_subset, pair & ((1 << per_subset) - 1));

    const uint indices = low_bits + mode.subsets * per_subset
                         + has_second_indices(mode, variant, number) * (16 * mode.index_bits - 1);
    return with_indices(bits, indices, fit.indices * part.members, part.index_bits, anchors);
}

typedef struct {
    ulong2 bits;
    float error;
} Bc7Block;

// A choice is 64 times a mode's number, and a variant.
INLINE Bc7Block encoded_as(Bc7Source source, uint choice, uint reaches) {
    const uint mode_number = choice / 64, variant = choice % 64;
    const Bc7Mode mode = BC7_MODES[mode_number];
    const uint colors =
        mode_number + 1 + mode.partition_bits + mode.rotation_bits + mode.selector_bits;
    Bc7Block made = {(ulong2)((2 * variant + 1) << mode_number, 0),
                     mode.alpha_bits ? 0 : source.error_if_opaque};
    #pragma unroll 1
    for (uint number = 0; number < (mode.second_index_bits ? 2 : mode.subsets); number++) {
        const Part part = part_of(mode, variant, number, source.alpha_low_bits);
        const Fit fit = best_fit(source.block, part, reaches);
        made.bits = with_part(made.bits, colors, mode, variant, number, part, fit);
        made.error += fit.error;
    }
    return made;
}

INLINE Ranking ranked_choices(Bc7Source source, uint effort) {
    Ranking choices = NO_CHOICES, partitions = NO_CHOICES;
    uint ranked_for = 0;
    #pragma unroll 1
    for (uint n = 0; n < 8; n++) {
        const uint number = BC7_MODE_ORDER[n], count = BC7_SEARCHES[effort].variants[number];
        const Bc7Mode mode = BC7_MODES[number];
        // For an opaque block, mode 3 is a finer mode 7.
        const bool is_hopeless = mode.alpha_bits ? number == 7 && source.error_if_opaque == 0
                                                 : source.error_if_opaque >= first_error(choices);
        if (!count || is_hopeless) continue;

        const uint kind = mode.subsets << mode.partition_bits;
        if (mode.subsets > 1 && kind != ranked_for) {
            partitions = ranked_partitions(source.block, mode.subsets, 1 << mode.partition_bits,
                                           SHARE_ALONG);
            ranked_for = kind;
        }
        Ranking variants = mode.subsets > 1 ? partitions : IN_ORDER;
        #pragma unroll 1
        for (uint tried = 0; tried < count; tried++, variants = without_first(variants)) {
            const uint choice = 64 * number + first_choice(variants);
            choices = with_choice(choices, choice, encoded_as(source, choice, 1).error);
        }
    }
    return choices;
}

INLINE uint4 encode_block(Block block, uint effort, bool is_signed) {
    const Bc7Source source = source_of(block);
    Ranking choices = ranked_choices(source, effort);
    Bc7Block best = {0, INFINITY};
    #pragma unroll 1
    for (uint n = 0; n < BC7_SEARCHES[effort].finalists; n++, choices = without_first(choices)) {
        const Bc7Block made =
            encoded_as(source, first_choice(choices), BC7_SEARCHES[effort].reaches);
        if (made.error < best.error) best = made;
    }
    return as_words(best.bits);
}
