// Lines through the colors of a block. `members` is 1 for each texel that counts and 0 for the
// others, and `channels` is the same for r, g, b and a.

typedef struct {
    float4 low, high;
} Line;

// Adding this to a float below 2²² leaves no room for a fraction.
#define ROUNDER 12582912.f
#define ROUNDED(value) ((value) + ROUNDER - ROUNDER)

INLINE float total(float4 values) {
    return (values.x + values.z) + (values.y + values.w);
}

INLINE float4 folded(float16 values) {
    const float8 halves = values.lo + values.hi;
    return halves.lo + halves.hi;
}

INLINE float sum_of(float16 values) {
    return total(folded(values));
}

// The sums of the products of four pairs of vectors.
INLINE float4 products(Block left, Block right) {
#if ON_CPU
    const float16 quarters = (float16)(folded(left.r * right.r), folded(left.g * right.g),
                                       folded(left.b * right.b), folded(left.a * right.a));
    const float8 halves = quarters.even + quarters.odd;
    return halves.even + halves.odd;
#else
    // In a chain, each product and its addition are one instruction.
    float4 sums = 0;
#define ADD(i) \
    sums += (float4)(left.r.i, left.g.i, left.b.i, left.a.i) \
            * (float4)(right.r.i, right.g.i, right.b.i, right.a.i);
    ADD(s0) ADD(s1) ADD(s2) ADD(s3) ADD(s4) ADD(s5) ADD(s6) ADD(s7)
    ADD(s8) ADD(s9) ADD(sa) ADD(sb) ADD(sc) ADD(sd) ADD(se) ADD(sf)
#undef ADD
    return sums;
#endif
}

INLINE float4 weighted_sums(Block block, float16 weights) {
    return products(block, (Block){weights, weights, weights, weights});
}

INLINE float least_of(float16 values) {
    const float8 eight = LESSER(values.lo, values.hi);
    const float4 four = LESSER(eight.lo, eight.hi);
    const float2 two = LESSER(four.lo, four.hi);
    return LESSER(two.x, two.y);
}

INLINE float greatest_of(float16 values) {
    return -least_of(-values);
}

INLINE float4 mean_of(Block block, float16 members) {
    return weighted_sums(block, members) * QUICK_RECIPROCAL(sum_of(members));
}

INLINE Block relative_to(Block block, float4 origin) {
    return (Block){block.r - origin.x, block.g - origin.y, block.b - origin.z, block.a - origin.w};
}

// Each texel's dot product with a direction.
INLINE float16 projected(Block block, float4 direction) {
    return block.r * direction.x + block.g * direction.y + block.b * direction.z
           + block.a * direction.w;
}

// A symmetric matrix of the sums of each channel's products with itself, with the next channel,
// and with the one after that.
typedef struct {
    float4 own, next, opposite;
} Scatter;

INLINE Scatter scatter_of(Block block, float16 members) {
    const Block kept = {block.r * members, block.g * members, block.b * members, block.a * members};
    return (Scatter){products(kept, block),
                     products(kept, (Block){block.g, block.b, block.a, block.r}),
                     products(kept, (Block){block.b, block.a, block.r, block.g}).xyxy};
}

INLINE float4 scattered(Scatter scatter, float4 direction) {
    return scatter.own * direction + scatter.next * direction.yzwx
           + scatter.opposite * direction.zwxy + (scatter.next * direction).wxyz;
}

// The direction of the greatest spread, by power iteration. Its length is at most about 1, and is 0
// if there is no spread.
INLINE float4 principal_axis(Scatter scatter, uint iterations) {
    const float4 own = scatter.own;
    const float most = GREATER(GREATER(own.x, own.y), GREATER(own.z, own.w));
    const float scale = most > 1e-12f ? QUICK_RECIPROCAL(GREATER(total(own), most)) : 0;
    // A start of mixed channels could be at right angles to the axis.
    const int widest = own.x == most ? 0 : own.y == most ? 1 : own.z == most ? 2 : 3;
    float4 axis = (int4)(0, 1, 2, 3) == widest ? (float4)1 : (float4)0;
    for (uint i = 0; i < iterations; i++) axis = scattered(scatter, axis) * scale;
    return axis;
}

// The stretch of the principal axis that the members cover. There must be at least one.
INLINE Line principal_line(Block block, float16 members, float4 channels) {
    const float4 mean = mean_of(block, members);
    const Block offsets = relative_to(block, mean);
    const Scatter all = scatter_of(offsets, members);
    const Scatter scatter = {all.own * channels, all.next * channels * channels.yzwx,
                             all.opposite * channels * channels.zwxy};
    const float4 axis = principal_axis(scatter, 4);
    const float4 direction = axis * QUICK_RECIPROCAL(total(axis * axis) + 1e-12f);
    const float16 places = projected(offsets, direction) * members;
    return (Line){mean + axis * least_of(places), mean + axis * greatest_of(places)};
}

// The least-squares line for texels whose weights, from 0 at the low end to 1 at the high one, are
// known. It passes through `mean` at the weight `center`.
typedef struct {
    float4 mean, slope;
    // Of the weights: their number, their mean, and the sum of their squared distances from that.
    float count, center, spread;
} Regression;

// If all weights are alike, the slope is 0.
INLINE Regression regression_of(Block block, float16 members, float16 weights) {
    const float count = sum_of(members);
    const float center = sum_of(weights * members) * QUICK_RECIPROCAL(count);
    const float16 offsets = (weights - center) * members;
    const float spread = sum_of(offsets * offsets);
    const float4 slope =
        weighted_sums(block, offsets) * (spread > 1e-5f ? QUICK_RECIPROCAL(spread) : 0);
    return (Regression){mean_of(block, members), slope, count, center, spread};
}

INLINE Line best_line(Regression fit) {
    const float4 low = fit.mean - fit.slope * fit.center;
    return (Line){low, low + fit.slope};
}

// The best high end once the low one is fixed, as by quantising it.
INLINE float4 best_high(Regression fit, float4 low) {
    const float pull = fit.count * fit.center;
    return low + (pull * (fit.mean - low) + fit.spread * fit.slope)
                     * QUICK_RECIPROCAL(pull * fit.center + fit.spread + 1e-6f);
}

// For each channel, how much more squared error a line has than the best one, at the same weights.
INLINE float4 excess_error(Regression fit, Line line) {
    const float4 slope = line.high - line.low;
    const float4 shift = line.low + slope * fit.center - fit.mean, tilt = slope - fit.slope;
    return fit.count * shift * shift + fit.spread * tilt * tilt;
}
