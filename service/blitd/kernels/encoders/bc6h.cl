// Searches for the BC6H block that is nearest to the texels' red, green and blue.

// How a block's texels are divided.
typedef struct {
    uint subsets, partition;
} Division;

INLINE float steps_of(Division division) {
    return division.subsets == 2 ? 7 : 15;
}

INLINE uint anchors_in(Division division) {
    return anchors_of(division.subsets, division.partition);
}

typedef struct {
    float16 indices;
    float error;
} Assignment;

// `anchors` are the texels whose indices must lie in the lower half.
INLINE Assignment assigned(Block block, Division division, Lines lines, uint anchors) {
    const float steps = steps_of(division);
    const int16 is_second = members_of(division.subsets, division.partition, 1) > 0;
    const float4 first = lines.first.high - lines.first.low,
                 second = lines.second.high - lines.second.low;
#define EITHER(of_first, of_second) (is_second ? (float16)(of_second) : (float16)(of_first))
    const float16 r = block.r - EITHER(lines.first.low.x, lines.second.low.x),
                  g = block.g - EITHER(lines.first.low.y, lines.second.low.y),
                  b = block.b - EITHER(lines.first.low.z, lines.second.low.z);
    const float16 dr = EITHER(first.x, second.x), dg = EITHER(first.y, second.y),
                  db = EITHER(first.z, second.z);
    const float16 scale = EITHER(steps * QUICK_RECIPROCAL(total(first * first) + 1e-6f),
                                 steps * QUICK_RECIPROCAL(total(second * second) + 1e-6f));
#undef EITHER
    const float16 last =
        ((uint16)anchors >> IN_ORDER & 1) != 0 ? (float16)((steps - 1) / 2) : (float16)steps;
    const float16 places = (r * dr + g * dg + b * db) * scale;
    const float16 indices = ROUNDED(CLAMPED(places, (float16)0, last));
    const float16 weights = weights_of(indices, steps);
    const float16 mr = r - weights * dr, mg = g - weights * dg, mb = b - weights * db;
    return (Assignment){indices, sum_of(mr * mr + mg * mg + mb * mb)};
}

INLINE Regression subset_regression(Block block, Division division, uint subset, float16 indices) {
    const float16 members = members_of(division.subsets, division.partition, subset);
    const float steps = steps_of(division);
    Regression fit = regression_of(block, members, weights_of(indices, steps));
    if (must_reverse(indices, steps, members, anchors_in(division)))
        fit.center = 1 - fit.center, fit.slope = -fit.slope;
    return fit;
}

typedef struct {
    Division division;
    uint mode;
    Lines codes;
    float error;
} Candidate;

INLINE Assignment assigned_to_codes(Block block, Candidate candidate, bool is_signed) {
    const Lattice lattice = lattice_of(candidate.mode, is_signed);
    const Lines lines = {wide_line(lattice, candidate.codes.first),
                         wide_line(lattice, candidate.codes.second)};
    return assigned(block, candidate.division, lines, anchors_in(candidate.division));
}

// The mode and the codes that suit these indices.
INLINE Candidate fitted(Block block, Division division, float16 indices, bool is_signed) {
    const Regression first = subset_regression(block, division, 0, indices);
    const Regression second =
        division.subsets == 2 ? subset_regression(block, division, 1, indices) : first;
    const uint mode = best_mode(first, second, division.subsets, is_signed);
    const Lattice lattice = lattice_of(mode, is_signed);
    const Line codes = quantized_line(first, lattice, all_codes(lattice), true);
    const Line others =
        division.subsets == 2
            ? quantized_line(second, lattice, codes_in_reach(lattice, codes.low), false)
            : codes;
    return (Candidate){division, mode, {codes, others}, INFINITY};
}

INLINE Lines principal_lines(Block block, Division division) {
    Lines lines;
    for (uint subset = 0; subset < division.subsets; subset++) {
        const float16 members = members_of(division.subsets, division.partition, subset);
        lines.second = principal_line(block, members, (float4)(1, 1, 1, 0));
        if (subset == 0) lines.first = lines.second;
    }
    return lines;
}

INLINE uint4 bc6h_block(Candidate candidate, float16 indices) {
    const uint anchors = anchors_in(candidate.division);
    const bool is_split = candidate.division.subsets == 2;
    ulong2 block = header_of(&BC6H_MODES[candidate.mode], candidate.codes);
    if (is_split) block = with_bits(block, 77, candidate.division.partition);
    return as_words(with_indices(block, is_split ? 82 : 65, indices, is_split ? 3 : 4, anchors));
}

// Fits lines and indices to one another in turn, for as long as that may beat `best`.
INLINE Candidate best_with(Block block, Candidate best, Division division, uint rounds,
                           bool is_signed) {
    Assignment assignment = assigned(block, division, principal_lines(block, division), 0);
    float before = INFINITY;
    for (uint round = 0; round < rounds; round++) {
        Candidate candidate = fitted(block, division, assignment.indices, is_signed);
        assignment = assigned_to_codes(block, candidate, is_signed);
        candidate.error = assignment.error;
        if (candidate.error < best.error) best = candidate;
        if (candidate.error >= before || candidate.error > 1.2f * best.error) break;
        before = candidate.error;
    }
    return best;
}

// Under a unit in each half's last place. Two subsets have too few bits to do better.
#define NEGLIGIBLE_ERROR 64

INLINE uint4 encode_block(Block texels, uint effort, bool is_signed) {
    const Block block = {wide_values(texels.r, is_signed), wide_values(texels.g, is_signed),
                         wide_values(texels.b, is_signed), 0};
    const uint partitions = effort == EFFORT_FAST ? 1 : effort == EFFORT_NORMAL ? 3 : 16,
               rounds = effort == EFFORT_FAST ? 1 : effort == EFFORT_NORMAL ? 2 : 3;
    Candidate best = {{1, 0}, FIRST_WHOLE_MODE, {{0, 0}, {0, 0}}, INFINITY};
    Division division = {1, 0};
    Ranking ranking = NO_CHOICES;
    // One loop takes the whole block and then its partitions, so that the search is built once.
    for (uint tried = 0;; tried++) {
        best = best_with(block, best, division, rounds, is_signed);
        if (tried == partitions || best.error < NEGLIGIBLE_ERROR) break;
        // The share is less than for evenly spread texels, since at hard edges they lie in clumps.
        ranking = tried ? without_first(ranking) : ranked_partitions(block, 2, 32, 0.002f);
        division = (Division){2, first_choice(ranking)};
    }
    return bc6h_block(best, assigned_to_codes(block, best, is_signed).indices);
}
