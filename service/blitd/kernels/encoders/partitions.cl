// Which of BC6H's and BC7's partitions suit a block. It needs lines.cl and bptc_partitions.cl.

// Up to 16 choices, with the least error first. Each is the bits of its error, which sort as the
// floats do, with the number of the choice in the lowest ones. So it needs no index that varies.
typedef uint16 Ranking;
#define NO_CHOICES ((Ranking)0x7F800000)
#define CHOICE_MASK 0x1FFu

INLINE Ranking with_choice(Ranking ranking, uint choice, float error) {
    const uint16 entry = (as_uint(error > 0 ? error : 0.f) & ~CHOICE_MASK) | choice;
    const uint16 later = (uint16)(0, ranking.s01234567, ranking.s89ab, ranking.scde);
    return LESSER(ranking, GREATER(later, entry));
}

INLINE uint first_choice(Ranking ranking) {
    return ranking.s0 & CHOICE_MASK;
}

// It is infinite if no choice is left.
INLINE float first_error(Ranking ranking) {
    return as_float(ranking.s0 & ~CHOICE_MASK);
}

INLINE Ranking without_first(Ranking ranking) {
    return (Ranking)(ranking.s12345678, ranking.s9abc, ranking.sdef, NO_CHOICES.s0);
}

// The numbers of the texels. As a ranking, it is the first 16 choices.
#define IN_ORDER ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))

INLINE float16 members_of(uint subsets, uint partition, uint subset) {
    const uint16 owners = subsets == 3   ? (uint16)THREE_SUBSETS[partition] >> 2 * IN_ORDER & 3
                          : subsets == 2 ? (uint16)TWO_SUBSETS[partition] >> IN_ORDER & 1
                                         : (uint16)0;
    return owners == subset ? (float16)1 : (float16)0;
}

// Sums over texels, which can be subtracted to give those of the other texels.
typedef struct {
    float count;
    float4 sums;
    Scatter scatter;
} Moments;

INLINE Moments moments_of(Block block, float16 members) {
    return (Moments){sum_of(members), weighted_sums(block, members), scatter_of(block, members)};
}

INLINE Moments moments_without(Moments all, Moments some) {
    return (Moments){all.count - some.count, all.sums - some.sums,
                     {all.scatter.own - some.scatter.own, all.scatter.next - some.scatter.next,
                      all.scatter.opposite - some.scatter.opposite}};
}

// The squared distances of texels from their principal axis, and a share of those along it.
INLINE float line_error(Moments moments, float share_along) {
    const float4 sums = moments.sums, mean = sums * QUICK_RECIPROCAL(moments.count);
    const Scatter scatter = {moments.scatter.own - mean * sums,
                             moments.scatter.next - mean * sums.yzwx,
                             moments.scatter.opposite - mean * sums.zwxy};
    const float4 axis = principal_axis(scatter, 2);
    const float along =
        total(axis * scattered(scatter, axis)) * QUICK_RECIPROCAL(total(axis * axis) + 1e-12f);
    return total(scatter.own) - (1 - share_along) * along;
}

// Ranks the first `count` partitions into two or three subsets. `share_along` is how much of the
// spread along a line its indices fail to follow, which is about 1 / (2 × steps²).
INLINE Ranking ranked_partitions(Block block, uint subsets, uint count, float share_along) {
    // Small numbers lose less when their squares are subtracted.
    block = relative_to(block, mean_of(block, 1));
    const Moments all = moments_of(block, 1);
    Ranking ranking = NO_CHOICES;
    for (uint partition = 0; partition < count; partition++) {
        Moments rest = all;
        float error = 0;
        for (uint subset = 1; subset < subsets; subset++) {
            const Moments moments = moments_of(block, members_of(subsets, partition, subset));
            error += line_error(moments, share_along);
            rest = moments_without(rest, moments);
        }
        ranking = with_choice(ranking, partition, error + line_error(rest, share_along));
    }
    return ranking;
}
