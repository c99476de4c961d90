// Finds the stored ends and the indices of one line of a BC7 block. Colors are whole numbers from 0
// to 255, and so are ends, as a decoder widens them.

// Sets of the low bits that a line's ends may have. Bit `low + 2 * high` stands for a pair.
#define NO_LOW_BITS 0
#define BOTH_EVEN 1
#define BOTH_ODD 8
#define ANY_LOW_BITS 15

// The texels and channels that share a line, and how finely it is stored.
typedef struct {
    float16 members;
    float4 channels;
    // `end_bits` counts the low bit too.
    uint end_bits, low_bits, index_bits;
} Part;

typedef struct {
    Line line;
    float16 indices;
    float error;
} Fit;

INLINE float steps_of(Part part) {
    return (1 << part.index_bits) - 1;
}

// The nearest end that has this low bit, or with a `bias` of ±½ the one above or below.
INLINE float4 storable(Part part, uint low_bit, float4 value, float bias) {
    const uint shift = part.low_bits != NO_LOW_BITS, greatest = (1 << part.end_bits) - 1;
    const float stride = 1 << shift, per_value = greatest * (shift ? 0.5f / 255 : 1.f / 255);
    const float4 nearest = ROUNDED(value * per_value + (bias - 0.5f * low_bit));
    const float4 code = CLAMPED(nearest, 0.f, (float)(greatest >> shift)) * stride + (float)low_bit;
    // Widening repeats a code's top bits below it, and drops those that do not fit.
    const float widening = ((1 << 16 >> part.end_bits) + (1 << 16 >> 2 * part.end_bits)) / 256.f;
    return ROUNDED(code * widening - 255.f / 512);
}

// Rounds the low end both ways, and lets the high one make up for it. That also gives a flat part
// the values that lie between those which can be stored.
INLINE Line quantised(Part part, Regression fit) {
    const float4 ideal = best_line(fit).low;
    Line best = {0, 0};
    float least = INFINITY;
    // Ends without low bits need one pass, with 0 for both.
    uint pairs = part.low_bits == NO_LOW_BITS ? BOTH_EVEN : part.low_bits;
    for (uint pair = 0; pairs; pair++, pairs >>= 1) {
        if (!(pairs & 1)) continue;
        const float4 below = storable(part, pair & 1, ideal, -0.499f),
                     above = storable(part, pair & 1, ideal, 0.499f);
        const Line down = {below, storable(part, pair >> 1, best_high(fit, below), 0)},
                   up = {above, storable(part, pair >> 1, best_high(fit, above), 0)};
        const float4 down_error = excess_error(fit, down), up_error = excess_error(fit, up);
        const int4 is_down = down_error <= up_error;
        const float error = total((is_down ? down_error : up_error) * part.channels);
        if (error < least) {
            least = error;
            best = (Line){is_down ? down.low : up.low, is_down ? down.high : up.high};
        }
    }
    return best;
}

// On a line of no length every texel takes index 1, so that both ends have a say in its color.
INLINE float16 nearest_indices(Block block, Part part, Line line) {
    const float4 span = (line.high - line.low) * part.channels;
    const float squared = total(span * span), steps = steps_of(part);
    const bool has_length = squared > 1e-3f;
    const float4 direction = span * (has_length ? steps * QUICK_RECIPROCAL(squared) : 0);
    const float start = has_length ? -total(line.low * direction) : 1;
    const float16 nearest = ROUNDED(projected(block, direction) + start);
    return CLAMPED(nearest, 0.f, steps);
}

// As a decoder has them: the slightly longer span makes halves round up.
INLINE float16 decoded_values(float low, float high, float16 weights) {
    return weights * (high - low + 1.f / 512) + (low + ROUNDER) - ROUNDER;
}

INLINE Fit fit_to(Block block, Part part, Line line) {
    const float16 indices = nearest_indices(block, part, line);
    const float16 weights = weights_of(indices, steps_of(part));
    const float16 r = decoded_values(line.low.x, line.high.x, weights) - block.r,
                  g = decoded_values(line.low.y, line.high.y, weights) - block.g,
                  b = decoded_values(line.low.z, line.high.z, weights) - block.b,
                  a = decoded_values(line.low.w, line.high.w, weights) - block.a;
    const float16 errors = projected((Block){r * r, g * g, b * b, a * a}, part.channels);
    return (Fit){line, indices, sum_of(errors * part.members)};
}

// How many steps a line may begin beyond its outermost texel, with the most useful first. Each
// gives other indices and other roundings, which gains more than refining one of them does.
constant float REACHES[] = {0, 1, -0.4f, 0.5f, 2};

// Tries the first `reaches` at each end of the principal axis.
INLINE Fit best_fit(Block block, Part part, uint reaches) {
    const Line axis = principal_line(block, part.members, part.channels);
    const float4 step = (axis.high - axis.low) * QUICK_RECIPROCAL(steps_of(part));
    Fit best = {axis, 0, INFINITY};
    #pragma unroll 1
    for (uint n = 0; n < reaches * reaches; n++) {
        const Line start = {axis.low - step * REACHES[n % reaches],
                            axis.high + step * REACHES[n / reaches]};
        const float16 weights = weights_of(nearest_indices(block, part, start), steps_of(part));
        const Line line = quantised(part, regression_of(block, part.members, weights));
        const Fit fit = fit_to(block, part, line);
        if (fit.error < best.error) best = fit;
    }
    return best;
}
