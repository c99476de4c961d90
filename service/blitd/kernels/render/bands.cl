// Several bands to one picture, or to an array of floats. They lie in one memory, step alike, and
// have the conversion's source format, which is of one component.

#define BAND_ARGUMENTS \
    global const uchar *restrict src, global uchar *restrict dst, \
    global const Band *restrict bands, const uint band_count

// A work-item takes up to RUN texels of a row.
#define USE_RUN \
    const Conversion conversion = specialised(op.conversion); \
    const ulong first = get_global_id(0) * RUN; \
    if (first >= op.extent.x) return; \
    const int length = LESSER(op.extent.x - first, RUN); \
    src += texel_at(op.src, first, get_global_id(1), 0); \
    dst += texel_at(op.dst, first, get_global_id(1), 0)
#define FOR_EACH_IN_RUN(i) for (int i = 0; i < length; i++)
#define CODES_OF(band, i) \
    load_codes(src + (band).offset + (i) * (SRC_STEP ? SRC_STEP : op.src.step_x), \
               conversion.src_format)

// In stored units, and NaN where it is missing.
INLINE float value_of(uint4 codes, float unit, Conversion conversion) {
    const float value = code_to_value(codes.x, conversion.src_format, 0, true) * unit;
    return is_missing(codes, conversion) ? NAN : value;
}

// A band at a time, so that a CPU's loops can be vectorised.
KERNEL composite(BAND_ARGUMENTS, global const float4 *restrict measured_windows,
                 global const float *restrict srgb, const Shade op) {
    USE_RUN;
    float red[RUN], green[RUN], blue[RUN], places[RUN];
    int is_present[RUN];
    FOR_EACH_IN_RUN(i) red[i] = green[i] = blue[i] = is_present[i] = 0;
    for (uint n = 0; n < band_count; n++) {
        const Band band = bands[n];
        const float4 window = band.measured < 0 ? band.window : measured_windows[band.measured];
        FOR_EACH_IN_RUN(i) {
            const uint4 codes = CODES_OF(band, i);
            const float value = value_of(codes, band.unit, conversion);
            const float rest = rest_of(codes.x, conversion.src_format);
            places[i] = LESSER(through_window(value, rest, window), 1.0f);
            is_present[i] |= value == value;
        }
        if (band.exponent != 1)
            FOR_EACH_IN_RUN(i) places[i] = ELEMENTARY(pow)(places[i], band.exponent);
        FOR_EACH_IN_RUN(i) {
            red[i] += places[i] * band.color.x;
            green[i] += places[i] * band.color.y;
            blue[i] += places[i] * band.color.z;
        }
    }
    FOR_EACH_IN_RUN(i) {
        const float4 color = (float4)(red[i], green[i], blue[i], 1);
        write_shade(dst + i * op.dst.step_x, color, !is_present[i], op.tone, conversion, srgb);
    }
}

// Each destination texel has a float for each band, or for each component of the formula's value.
KERNEL band_values(BAND_ARGUMENTS, global const uint *restrict numbers, const BandValues op) {
    USE_RUN;
    FOR_EACH_IN_RUN(i) {
#if WIDTH
        float values[BANDS];
        #pragma unroll
        for (uint n = 0; n < BANDS; n++)
            values[n] = value_of(CODES_OF(bands[n], i), bands[n].unit, conversion);
        const uint4 result = formula(values, numbers);
        #pragma unroll
        for (uint n = 0; n < WIDTH; n++) ((global uint *)dst)[i * WIDTH + n] = PICK(result, n);
#else
        for (uint n = 0; n < band_count; n++)
            ((global float *)dst)[i * band_count + n] =
                value_of(CODES_OF(bands[n], i), bands[n].unit, conversion);
#endif
    }
}
