// Compresses one channel into 8 bytes, as BC4 has once, BC5 twice, and BC3 for alpha.

// Its ends are codes. One of 5 steps also has the least and the greatest code to choose from.
typedef struct {
    float low, high, steps, error;
} Ramp;

typedef struct {
    // In codes, with fractions where the source is finer.
    float16 values;
    float least, greatest;
} Channel;

INLINE float16 steps_on_ramp(Channel channel, Ramp ramp) {
    const float scale = ramp.steps * QUICK_RECIPROCAL(GREATER(ramp.high - ramp.low, 1));
    const float16 places = (channel.values - ramp.low) * scale;
    return ROUNDED(CLAMPED(places, 0.f, ramp.steps));
}

INLINE float16 errors_on_ramp(Channel channel, Ramp ramp, float16 steps) {
    const float stride = (ramp.high - ramp.low) * (ramp.steps == 7 ? 1.f / 7 : 1.f / 5);
    const float16 misses = steps * stride - (channel.values - ramp.low);
    return misses * misses;
}

INLINE float16 errors_at_limits(Channel channel, float steps) {
    const float16 misses =
        LESSER(channel.values - channel.least, channel.greatest - channel.values);
    return misses * misses + (steps == 7 ? INFINITY : 0);
}

// The best of the ramps whose ends are up to `reach` times `spacing` from those of `center`, if it
// is better than `best`. `lows` and `highs` bound the ends.
INLINE Ramp best_ramp_around(Channel channel, Ramp best, Ramp center, int reach, float spacing,
                             float2 lows, float2 highs) {
    const float16 at_limits = errors_at_limits(channel, center.steps);
    for (int i = -reach; i <= reach; i++)
        for (int j = -reach; j <= reach; j++) {
            Ramp ramp = center;
            ramp.low = CLAMPED(ROUNDED(center.low + i * spacing), lows.x, lows.y);
            ramp.high = CLAMPED(ROUNDED(center.high + j * spacing), highs.x, highs.y);
            ramp.high = GREATER(ramp.high, ramp.low);
            const float16 errors = errors_on_ramp(channel, ramp, steps_on_ramp(channel, ramp));
            ramp.error = sum_of(LESSER(errors, at_limits));
            if (ramp.error < best.error) best = ramp;
        }
    return best;
}

// By least squares, for the steps that the texels have now.
INLINE Ramp refitted_ramp(Channel channel, Ramp ramp) {
    const float16 steps = steps_on_ramp(channel, ramp);
    const int16 is_on_ramp =
        errors_on_ramp(channel, ramp, steps) <= errors_at_limits(channel, ramp.steps);
    const Regression fit = regression_of((Block){channel.values, 0, 0, 0},
                                         is_on_ramp ? (float16)1 : (float16)0, steps);
    if (!(fit.spread > 0.5f)) return ramp;
    ramp.low = best_line(fit).low.x;
    ramp.high = ramp.low + fit.slope.x * ramp.steps;
    return ramp;
}

// Tries a grid of ends around the range of the values, and then refits the best of them.
INLINE Ramp best_ramp(Channel channel, float steps, uint effort) {
    const float16 values = channel.values;
    float lowest = least_of(values), highest = greatest_of(values);
    float2 lows = (float2)(channel.least, channel.greatest), highs = lows;
    if (steps == 7) {
        // What is wholly clear or opaque must stay so.
        if (lowest == channel.least) lows = lowest;
        if (highest == channel.greatest) highs = highest;
    } else {
        // The ramp need not stretch to texels that a limit serves well enough.
        const float near = (highest - lowest) / 16;
        const int16 is_at_limit = errors_at_limits(channel, steps) <= near * near;
        lowest = least_of(is_at_limit ? (float16)channel.greatest : values);
        highest = greatest_of(is_at_limit ? (float16)lowest : values);
        highest = GREATER(highest, lowest);
    }
    Ramp best = {ROUNDED(lowest - 0.499f), ROUNDED(highest + 0.499f), steps, INFINITY};
    const float stride = (highest - lowest) / steps;
    const int reach = effort == EFFORT_FAST ? 0 : effort == EFFORT_NORMAL ? 1 : 4;
    const float spacing = GREATER(stride * (effort == EFFORT_BEST ? 0.17f : 0.3f), 1);
    best = best_ramp_around(channel, best, best, reach, spacing, lows, highs);
    for (uint round = 0; round < 2 && best.error > 0; round++)
        best = best_ramp_around(channel, best, refitted_ramp(channel, best),
                                effort == EFFORT_BEST, 1, lows, highs);
    return best;
}

static uint2 encode_channel(float16 values, uint effort, bool is_signed) {
    const float greatest = is_signed ? 127 : 255, least = is_signed ? -127 : 0;
    // Rounding to 256ths makes whole numbers of an 8-bit source's values.
    const float16 codes = ROUNDED(within(values * greatest, least, greatest) * 256) / 256;
    const Channel channel = {codes, least, greatest};
    Ramp best = {0, 0, 7, INFINITY};
    for (int steps = 7; steps >= 5 && best.error > 0; steps -= 2) {
        const Ramp ramp = best_ramp(channel, steps, effort);
        if (ramp.error < best.error) best = ramp;
    }

    // The order of the ends tells the number of steps.
    const float16 steps = steps_on_ramp(channel, best);
    const bool descends = best.steps == 7 && best.high > best.low;
    float16 indices =
        index_of_step(descends ? 7 - steps : best.high > best.low ? steps : 0, best.steps);
    const float16 limits = codes * 2 > least + greatest ? (float16)7 : (float16)6;
    indices = errors_at_limits(channel, best.steps) <= errors_on_ramp(channel, best, steps)
                  ? limits : indices;
    const int first = descends ? best.high : best.low, second = descends ? best.low : best.high;
    const uint2 halves = joined_indices(indices, 3);
    return (uint2)(first & 255 | (second & 255) << 8 | halves.x << 16,
                   halves.x >> 16 | halves.y << 8);
}
