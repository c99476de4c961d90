// Floats of fewer than 32 bits: halves, and the unsigned ones that Vulkan packs three to a word.

#if defined(__F16C__) && !PLAIN_HALVES
// Without these instructions, the compiler would call a library that the driver does not link.
// They serve the GPU's kernels on a CPU too, which go wrong around PoCL's vstore_half on Zen 4.
INLINE float half_to_float(uint code) {
    const ushort bits = code;
    return __builtin_load_halff((private const half *)&bits);
}

INLINE uint float_to_half(float value) {
    ushort bits;
    __builtin_store_halff(value, (private half *)&bits);
    return bits;
}
#elif ON_CPU
// In plain arithmetic, which the compiler can vectorise.
INLINE float half_to_float(uint code) {
    const uint size = code & 0x7FFF, shifted = size << 13;
    const uint subnormal = AS(uint, AS(float, shifted + (113 << 23)) - 0x1p-14f);
    const uint normal = shifted + (size < 0x7C00 ? 112 << 23 : 224 << 23);
    return AS(float, (size < 0x400 ? subnormal : normal) | (code & 0x8000) << 16);
}

INLINE uint float_to_half(float value) {
    const uint bits = AS(uint, value), size = bits & 0x7FFFFFFF;
    const uint subnormal = AS(uint, AS(float, size) + 0.5f) - AS(uint, 0.5f);
    const uint normal = (size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    const uint beyond = size > 0x7F800000 ? 0x7E00 : 0x7C00;
    const uint sign = bits >> 16 & 0x8000;
    return sign | (size < 113 << 23 ? subnormal : size < 143 << 23 ? normal : beyond);
}
#else
INLINE float half_to_float(uint code) {
    ushort bits = code;
    return vload_half(0, (private const half *)&bits);
}

INLINE uint float_to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (private half *)&bits);
    return bits;
}
#endif

// An unsigned float is a half without its sign and its last bits.
INLINE float3 unpack_111110(uint word) {
    return (float3)(half_to_float(word << 4 & 0x7FF0), half_to_float(word >> 7 & 0x7FF0),
                    half_to_float(word >> 17 & 0x7FE0));
}

// Rounds to even. A negative value gives 0, and a finite one stays finite.
INLINE uint float_to_unsigned(float value, uint mantissa_bits) {
    const uint dropped = 23 - mantissa_bits, infinity = 31 << mantissa_bits;
    const uint bits = as_uint(GREATER(value, 0.0f)), large = (113 + dropped) << 23;
    const uint subnormal = as_uint(as_float(bits) + as_float(large)) - large;
    const uint normal =
        (bits - (112 << 23) + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
    const uint finite = bits < 113 << 23 ? subnormal : LESSER(normal, infinity - 1);
    const uint not_a_number = infinity | 1 << (mantissa_bits - 1);
    return value != value ? not_a_number : value == INFINITY ? infinity : finite;
}

INLINE uint pack_111110(float3 color) {
    return float_to_unsigned(color.x, 6) | float_to_unsigned(color.y, 6) << 11 |
           float_to_unsigned(color.z, 5) << 22;
}

INLINE float3 unpack_999(uint word) {
    const float unit = as_float(((word >> 27) + 103) << 23);
    return (float3)((int)(word & 511) * unit, (int)(word >> 9 & 511) * unit,
                    (int)(word >> 18 & 511) * unit);
}

// Ties round up, and NaN gives 0.
INLINE uint pack_999(float3 color) {
    const float greatest = 511 << 7;
    const float red = LESSER(GREATER(color.x, 0.0f), greatest),
                green = LESSER(GREATER(color.y, 0.0f), greatest),
                blue = LESSER(GREATER(color.z, 0.0f), greatest);
    // The largest is rounded first, since that may carry into its exponent.
    const uint largest = as_uint(GREATER(GREATER(red, green), blue)) + (1 << 14);
    const uint exponent = GREATER(largest >> 23, 111) - 111;
    const float to_half_units = as_float((152 - exponent) << 23);
    return ((int)(red * to_half_units) + 1) >> 1 | ((int)(green * to_half_units) + 1) >> 1 << 9 |
           ((int)(blue * to_half_units) + 1) >> 1 << 18 | exponent << 27;
}
