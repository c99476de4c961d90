// Exponentials, logarithms, remainders and trigonometry. A call to OpenCL's own would keep a CPU's
// loop from being vectorised. In doubles, plain series are exact enough for floats.

#if !ON_CPU || !defined(cl_khr_fp64)
#define ELEMENTARY(name) name
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define ELEMENTARY(name) (float)plain_##name

INLINE double plain_exp2(double power) {
    power = power < -200 ? -200 : power > 200 ? 200 : power;
    // The sum's low bits are the nearest whole number, with a double's bias.
    const double biased = power + (0x1.8p52 + 1023);
    const double u = (power - (biased - (0x1.8p52 + 1023))) * M_LN2;
    const double tail = 1. / 24 + u * (1. / 120 + u * (1. / 720 + u * (1. / 5040)));
    return (1 + u * (1 + u * (1. / 2 + u * (1. / 6 + u * tail)))) *
           AS(double, AS(ulong, biased) << 52);
}

INLINE double plain_log2(double value) {
    const int exponent = (int)(AS(ulong, value * M_SQRT2) >> 52) - 1023;
    const double near_one = AS(double, AS(ulong, value) - ((ulong)exponent << 52));
    const double s = (near_one - 1) / (near_one + 1), t = s * s;
    const double sum = 1 + t * (1. / 3 + t * (1. / 5 + t * (1. / 7 + t * (1. / 9 + t * (1. / 11)))));
    const double finite = exponent + s * sum * (2 * M_LOG2E);
    return value == 0 ? -INFINITY : value < 0 ? NAN : value < INFINITY ? finite : value;
}

INLINE double plain_exp(double power) { return plain_exp2(power * M_LOG2E); }
INLINE double plain_log(double value) { return plain_log2(value) * M_LN2; }
INLINE double plain_log10(double value) { return plain_log2(value) * (M_LN2 / M_LN10); }

INLINE double plain_pow(double base, double power) {
    const double size = plain_exp2(power * plain_log2(__builtin_fabs(base)));
    const bool is_whole = __builtin_rint(power) == power;
    const bool is_odd = is_whole & __builtin_rint(power / 2) != power / 2;
    if (power == 0 | base == 1 | base == -1 & is_whole & !is_odd) return 1;
    if (base < 0 & base > -INFINITY & !is_whole) return NAN;
    return is_odd ? __builtin_copysign(size, base) : size;
}

// Each round takes up to 50 bits off the quotient, and is exact.
INLINE double plain_fmod(double dividend, double divisor) {
    double rest = __builtin_fabs(dividend), unit = __builtin_fabs(divisor) * 0x1p300;
    double inverse = 1 / unit;
    #pragma unroll
    for (int i = 0; i < 6; i++) {
        unit *= 0x1p-50, inverse *= 0x1p50;
        rest = __builtin_fma(-__builtin_rint(rest * inverse), unit, rest);
    }
    if (unit == INFINITY & __builtin_fabs(dividend) < INFINITY) return dividend;
    return __builtin_copysign(rest < 0 ? rest + unit : rest, dividend);
}

INLINE double plain_tanh(double value) {
    const double grown = plain_exp(2 * value);
    return __builtin_fabs(value) < 0x1p-20 ? value : (grown - 1) / (grown + 1);
}

// The angle over 2π, but for whole turns. A float times 28 bits of that factor is exact.
INLINE double turns(double angle) {
    const double pieces[] = {0x28BE60Dp-28, 0xB939105p-56, 0x4A7F09Dp-84,
                             0x5F47D4Dp-112, 0x377036Dp-140, 0x8A5664Fp-168};
    double sum = 0;
    #pragma unroll
    for (int i = 0; i < 6; i++) sum += angle * pieces[i] - __builtin_rint(angle * pieces[i]);
    return sum;
}

INLINE double sine_of_turns(double turns) {
    const double halves = __builtin_rint(2 * turns), u = (2 * turns - halves) * M_PI, t = -u * u;
    const double tail = 1. / 362880 + t * (1. / 39916800 + t * (1. / 6227020800));
    const double sine = u * (1 + t * (1. / 6 + t * (1. / 120 + t * (1. / 5040 + t * tail))));
    return __builtin_rint(halves / 2) == halves / 2 ? sine : -sine;
}

INLINE double plain_sin(double angle) { return angle == 0 ? angle : sine_of_turns(turns(angle)); }
INLINE double plain_cos(double angle) { return sine_of_turns(turns(angle) + 0.25); }
INLINE double plain_tan(double angle) { return plain_sin(angle) / plain_cos(angle); }

INLINE double plain_atan2(double y, double x) {
    const double up = __builtin_fabs(y), along = __builtin_fabs(x);
    const double slope = up == along ? up != 0 : (up < along ? up : along) / (up < along ? along : up);
    // Half the angle has a series that ends soon enough.
    const double s = slope / (1 + __builtin_sqrt(1 + slope * slope)), t = -s * s;
    const double tail = 1. / 9 + t * (1. / 11 + t * (1. / 13 + t * (1. / 15 + t * (1. / 17))));
    const double least = 2 * s * (1 + t * (1. / 3 + t * (1. / 5 + t * (1. / 7 + t * tail))));
    const double acute = up > along ? M_PI_2 - least : least;
    return __builtin_copysign(AS(long, x) < 0 ? M_PI - acute : acute, y);
}

INLINE double plain_atan(double slope) { return plain_atan2(slope, 1); }
INLINE double plain_asin(double y) { return plain_atan2(y, __builtin_sqrt(1 - y * y)); }
INLINE double plain_acos(double x) { return plain_atan2(__builtin_sqrt(1 - x * x), x); }
#endif
