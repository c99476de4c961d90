// Light from every direction: the texels of cubes, and of equirectangular panoramas.

#define SIDES global const float *restrict srgb, const Sides sides

// Sums of brighter texels could overflow.
#define BRIGHTEST 0x1p100f

// A point on a face, from a position in texels. Its components run from -1 to 1, and z is 1.
INLINE float3 face_point(float x, float y, float side) {
    return (float3)((2 * x - side) / side, (2 * y - side) / side, 1);
}

INLINE float dotted(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE float squared(float3 vector) {
    return dotted(vector, vector);
}

#if ON_CPU
#define SQRT __builtin_sqrtf
#else
#define SQRT sqrt
#endif

INLINE float3 cube_direction(float3 point, uint layer) {
    return from_face(point / SQRT(squared(point)), layer % FACES);
}

// The solid angle of a unit of a face's area.
INLINE float density_at(float3 point) {
    const float square = squared(point);
    return 1 / (square * SQRT(square));
}

INLINE float off_axis(float3 direction) {
    return SQRT(direction.x * direction.x + direction.z * direction.z);
}

// The angle from straight up, in half turns, which is a panorama's v.
INLINE float colatitude_of(float3 direction) {
    return atan2pi(off_axis(direction), direction.y);
}

// A panorama's u.
INLINE float longitude_of(float3 direction) {
    return 0.5f + 0.5f * atan2pi(direction.x, -direction.z);
}

// Says whether the texel is finite. One that is not is missing, and counts for nothing.
INLINE bool read_light(float4 *light, global const uchar *src, const Sides *sides, Curve srgb,
                       int x, int y, int z) {
    const Conversion conversion = specialised(sides->conversion);
    const uint4 codes = load_codes(src + texel_at(sides->src.view, x, y, z), conversion.src_format);
    const float4 color = read_color(codes, conversion.src_format, DOES(DECODE), true, srgb);
    const float4 zeros = color - color;
    *light = BETWEEN(color, (float4)-BRIGHTEST, (float4)BRIGHTEST);
    return zeros.x + zeros.y + zeros.z + zeros.w == 0;
}

// `light` is NaN if all that would have gone into it is missing.
INLINE void write_light(float4 light, global uchar *dst, const Sides *sides, Curve srgb, uint x,
                        uint y, uint z) {
    if (sides->dst.is_final && light.x != light.x) light = (float4)(0, 0, 0, 1);
    const float4 largest = sides->dst.largest;
    write_color(dst + texel_at(sides->dst.view, x, y, z), BETWEEN(light, -largest, largest), false,
                specialised(sides->conversion), srgb);
}

// Each work-item takes one texel, since that is much work.
#define TAKE_TEXEL(x, y, z, width) \
    const uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2); \
    if (x >= (width)) return
