// The operations of language/primitives.py that C lacks, or leaves undefined.

// Each operation rounds by itself, as it does in NumPy.
#pragma OPENCL FP_CONTRACT OFF

#if ON_CPU
#define MATH(name) __builtin_##name##f
#else
#define MATH(name) name
#endif

INLINE int truncated(float value) {
    if (value >= 0x1p31f) return INT_MAX;
    return value > -0x1p31f ? (int)value : value < 0 ? INT_MIN : 0;
}

INLINE int int_remainder(int a, int b) {
    const int rest = b == 0 || b == -1 ? 0 : a % b;
    return rest && (rest ^ b) < 0 ? rest + b : rest;
}

INLINE int int_quotient(int a, int b) {
    if (b == 0 || b == -1) return (uint)a * (uint)b;
    return a / b - (a % b && (a ^ b) < 0);
}

INLINE float float_remainder(float a, float b) {
    const float rest = ELEMENTARY(fmod)(a, b);
    if (rest == 0) return MATH(copysign)(0.0f, b);
    return rest < 0 != b < 0 ? rest + b : rest;
}

// Not floor(a / b), whose rounding can reach the next whole number.
INLINE float float_quotient(float a, float b) {
    if (b == 0) return a / b;
    const float rest = ELEMENTARY(fmod)(a, b);
    const float nearly = (a - rest) / b - (rest != 0 && rest < 0 != b < 0);
    if (nearly == 0) return MATH(copysign)(0.0f, a / b);
    return MATH(floor)(nearly) + (nearly - MATH(floor)(nearly) > 0.5f);
}

INLINE int shifted_left(int value, int count) {
    return count >= 32 ? 0 : (uint)value << GREATER(count, 0);
}

INLINE int shifted_right(int value, int count) {
    return value >> CLAMPED(count, 0, 31);
}

INLINE float decoded(float value) {
    if (value <= 0.04045f) return value / 12.92f;
    return value == 1 ? 1 : ELEMENTARY(pow)((value + 0.055f) / 1.055f, 2.4f);
}

INLINE float encoded(float value) {
    if (value < 0.0031308f) return value * 12.92f;
    return (ELEMENTARY(pow)(value, 1 / 2.4f) - 1) * 1.055f + 1;
}

// MurmurHash3's finaliser, with an offset so that 0 does not stay 0.
INLINE uint scrambled(uint word) {
    word += 0x9E3779B9;
    word = (word ^ word >> 16) * 0x85EBCA6B;
    word = (word ^ word >> 13) * 0xC2B2AE35;
    return word ^ word >> 16;
}

INLINE float random_at(uint x, uint y, uint z, uint seed) {
    return (int)(scrambled(x ^ scrambled(y ^ scrambled(z ^ scrambled(seed)))) >> 8) * 0x1p-24f;
}

// `most` is what the host has counted on.
INLINE uint trips(int start, int stop, int step, uint most) {
    const uint stride = step < 0 ? -(uint)step : step;
    const uint span = step < 0 ? (uint)start - stop : (uint)stop - start;
    if (step < 0 ? start <= stop : step == 0 || start >= stop) return 0;
    return LESSER((span - 1) / stride + 1, most);
}

#define FOR_RANGE(counter, start, step, count) \
    for (uint left = count, next = start, stride = step; counter = next, left; \
         left--, next += stride)
