// Compresses red, green and blue into 8 bytes, as BC1 and BC3 have them. Colors run from 0 to 255.

#define GREATEST_565 ((float4)(31, 63, 31, 0))
#define STRIDE_565 ((float4)(255.f / 31, 255.f / 63, 255.f / 31, 0))

// The colors at the ends of a line, and between them. One of 2 steps also has transparent black.
typedef struct {
    Line ends;
    float steps, error;
} Palette;

INLINE float4 code_565(float4 color) {
    const float4 codes = color * (GREATEST_565 / 255);
    return ROUNDED(CLAMPED(codes, (float4)0, GREATEST_565));
}

INLINE float4 nearest_565(float4 color) {
    return code_565(color) * STRIDE_565;
}

// Codes with their highest bits repeated below them, to fill 8.
INLINE float4 widened(float4 codes) {
    return ROUNDED(codes * (float4)(8.25f, 4.0625f, 8.25f, 0) - 0.49f);
}

INLINE float16 nearest_weights(float16 places, float steps) {
    return ROUNDED(CLAMPED(places, 0.f, steps)) * (steps == 3 ? 1.f / 3 : 0.5f);
}

// Each texel's weight of the high end, and the error with those weights.
INLINE float16 assign_colors(Block colors, float16 shown, Palette *palette) {
    const float4 slope = palette->ends.high - palette->ends.low;
    const Block offsets = relative_to(colors, palette->ends.low);
    const float scale = palette->steps * QUICK_RECIPROCAL(total(slope * slope) + 1e-6f);
    const float16 weights = nearest_weights(projected(offsets, slope * scale), palette->steps);
    const float16 r = offsets.r - weights * slope.x, g = offsets.g - weights * slope.y,
                  b = offsets.b - weights * slope.z;
    palette->error = sum_of((r * r + g * g + b * b) * shown);
    return weights;
}

// Rounding one end moves the best place for the other, so each channel tries both ways.
INLINE Line quantized_565(Regression fit) {
    const float4 low = best_line(fit).low;
    const float4 below = nearest_565(low - STRIDE_565 / 2), above = nearest_565(below + STRIDE_565);
    const Line first = {below, nearest_565(best_high(fit, below))},
               second = {above, nearest_565(best_high(fit, above))};
    const int4 is_first = excess_error(fit, first) <= excess_error(fit, second);
    return (Line){is_first ? first.low : second.low, is_first ? first.high : second.high};
}

// Its first step is as near to the color as any. Several pairs of ends give that same step, and
// differ only for decoders that widen the ends to 8 bits first, so those choose among them.
INLINE Palette flat_palette(float4 color, float steps) {
    const float4 unit = STRIDE_565 / steps, sum = ROUNDED(color * (GREATEST_565 / 255) * steps);
    Line best = {0, 0};
    float4 least = INFINITY;
    for (int shift = -2; shift <= 2; shift++) {
        const float4 low = ROUNDED(sum / steps) + shift, high = sum - low * (steps - 1);
        // Some of them round down, so a little too much is better than too little.
        const float4 miss = (widened(low) * (steps - 1) + widened(high)) / steps - (color + 0.1f);
        const float4 error = miss * miss + 1e-3f * shift * shift;
        const int4 is_better =
            error < least & LESSER(low, high) >= 0 & GREATER(low, high) <= GREATEST_565;
        least = is_better ? error : least;
        best = (Line){is_better ? low * STRIDE_565 : best.low,
                      is_better ? high * STRIDE_565 : best.high};
    }
    // The error after rounding to 8 bits, halves upward, counts first. The exact one settles ties.
    const float4 whole = ROUNDED(sum * unit + 1e-3f) - color, exact = sum * unit - color;
    return (Palette){best, steps, total(whole * whole) + total(exact * exact) / 64};
}

// A search starts with the texels' weights spread from `first` to `last` along the principal axis.
typedef struct {
    float first, last, steps;
} ColorStart;

// Those that add most on photographs, normal maps and text come first.
constant ColorStart COLOR_STARTS[] = {
    {0, 1, 3},        {0, 0.67f, 3},     {-0.1f, 1.3f, 3}, {0.34f, 1, 3},
    {-0.3f, 1.1f, 3}, {0.34f, 0.67f, 3}, {-0.15f, 1, 2},   {0, 0.34f, 3},
    {0.67f, 1, 3},    {0.1f, 1.1f, 3},   {-0.1f, 0.9f, 3}, {0, 1.15f, 2},
};

INLINE Palette searched_palette(Block colors, float16 shown, float16 places, float fewest_steps,
                                float most_steps, uint effort) {
    const uint starts = effort == EFFORT_FAST ? 2 : effort == EFFORT_NORMAL ? 4 : 12,
               rounds = effort == EFFORT_FAST ? 1 : effort == EFFORT_NORMAL ? 2 : 4;
    Palette best = {{0, 0}, most_steps, INFINITY};
    for (uint i = 0; i < starts; i++) {
        const ColorStart start = COLOR_STARTS[i];
        Palette palette = {{0, 0}, CLAMPED(start.steps, fewest_steps, most_steps), INFINITY};
        float16 weights = nearest_weights(
            (start.first + places * (start.last - start.first)) * palette.steps, palette.steps);
        for (uint round = 0; round < rounds; round++) {
            const float before = palette.error;
            palette.ends = quantized_565(regression_of(colors, shown, weights));
            weights = assign_colors(colors, shown, &palette);
            if (palette.error < best.error) best = palette;
            if (palette.error >= before) break;
        }
    }
    return best;
}

INLINE uint packed_565(float4 color) {
    const float4 codes = code_565(color);
    return codes.x * 2048 + codes.y * 32 + codes.z;
}

// `shown` is 1 for each texel that is not to be transparent. Only BC1 may have 2 steps.
INLINE uint2 encode_colors(Block block, float16 shown, bool may_halve, uint effort) {
    const float count = sum_of(shown);
    if (count == 0) return (uint2)(0, ~0u);
    const Block colors = {within(block.r, 0, 1) * 255, within(block.g, 0, 1) * 255,
                          within(block.b, 0, 1) * 255, 0};
    const float most_steps = count == 16 ? 3 : 2, fewest_steps = may_halve ? 2 : 3;
    const Line axis = principal_line(colors, shown, (float4)(1, 1, 1, 0));
    const float4 slope = axis.high - axis.low;
    const float length = total(slope * slope);

    Palette best = {{0, 0}, most_steps, INFINITY};
    if (length < 0.01f) {
        for (float steps = most_steps; steps >= fewest_steps; steps--) {
            const Palette palette = flat_palette(axis.low, steps);
            if (palette.error < best.error) best = palette;
        }
    } else {
        const float16 places = projected(relative_to(colors, axis.low), slope / length);
        best = searched_palette(colors, shown, places, fewest_steps, most_steps, effort);
    }

    // The order of the ends tells the number of steps.
    const uint low = packed_565(best.ends.low), high = packed_565(best.ends.high);
    const float16 steps = ROUNDED(assign_colors(colors, shown, &best) * best.steps);
    const bool swaps = best.steps == 3 ? low < high : low > high;
    const float16 indices = index_of_step(swaps ? best.steps - steps : steps, best.steps);
    const uint2 halves = joined_indices(shown > 0 ? indices : 3, 2);
    return (uint2)(swaps ? high | low << 16 : low | high << 16, halves.x | halves.y << 16);
}
