// What a texture unit does for cubes. texture.cl declares these, and reads the faces as layers.

// The factor that keeps products and quotients of a direction's components within range.
INLINE float taming(float major) {
    return major > 0x1p40f ? 0x1p-90f : major < 0x1p-40f ? 0x1p90f : 1;
}

// From a direction and a cube's index to normalized coordinates and a layer. They are not finite
// if the direction is zero, or if anything is not finite.
READER float4 on_cube(const Texture *texture, float4 at) {
    const uint face = face_towards(at.xyz);
    float3 facing = to_face(at.xyz, face);
    if (!is_finite(at) || !is_finite(at.wwww) || facing.z == 0) return NAN;
    facing *= taming(facing.z);
    const int last = texture->levels->extent.z / FACES - 1;
    const int cube = CLAMPED((int)RINT(bounded(at.w)), 0, last);
    return (float4)(saturated(facing.x / facing.z * 0.5f + 0.5f),
                    saturated(facing.y / facing.z * 0.5f + 0.5f), cube * FACES + face, 0);
}

// How the coordinates on the face change when the direction does.
READER float4 gradient_on_cube(float4 at, float4 gradient) {
    const uint face = face_towards(at.xyz);
    const float3 facing = to_face(at.xyz, face), change = to_face(gradient.xyz, face);
    const float factor = taming(facing.z), major = facing.z * factor;
    const float2 slope = facing.xy * factor / major;
    return (float4)((change.xy - slope * change.z) * factor / (2 * major), 0, 0);
}

// The four texels around a point. Three faces meet at a corner of the cube, so one may be missing.
typedef struct {
    Pair x, y;
    int layer, side;
} Footprint;

INLINE Footprint footprint_at(const Texture *texture, global const Level *level, float4 at) {
    return (Footprint){unaddressed_pair(&texture->how, level, at.x, 0, true),
                       unaddressed_pair(&texture->how, level, at.y, 1, true), at.z,
                       level->extent.x};
}

INLINE float weight_off_face(Pair pair, int side) {
    return pair.low < 0 ? 1 - pair.weight : pair.high >= side ? pair.weight : 0;
}

READER uint4 sample_seamless(const Texture *texture, global const Level *level, float4 at) {
    const Footprint around = footprint_at(texture, level, at);
    const Pair x = around.x, y = around.y;
    const int side = around.side;
    // The missing texel is the mean of the others, so they share its weight.
    const float share = weight_off_face(x, side) * weight_off_face(y, side) / 3;
    TapSum sum = {0};
    for (uint corner = 0; corner < 4; corner++) {
        const int i = corner & 1 ? x.high : x.low, j = corner & 2 ? y.high : y.low;
        if (is_off_face(i, side) && is_off_face(j, side)) continue;
        const float weight =
            (corner & 1 ? x.weight : 1 - x.weight) * (corner & 2 ? y.weight : 1 - y.weight);
        const int3 texel = over_edge(i, j, around.layer, side);
        add_tap(&sum, weight + share, texture, level, texel.x, texel.y, texel.z);
    }
    return value_of_sum(&sum, texture);
}

READER uint4 gather_seamless(const Texture *texture, float4 at, int component) {
    const Footprint around = footprint_at(texture, texture->levels, at);
    const int side = around.side;
    uint4 values = 0;
    int4 missing = 0;
    for (uint i = 0; i < 4; i++) {
        int x = i == 1 || i == 2 ? around.x.high : around.x.low;
        int y = i < 2 ? around.y.high : around.y.low;
        const bool is_missing = is_off_face(x, side) && is_off_face(y, side);
        // Integers have no mean, so for them the face's own corner stands in.
        if (is_missing) x = CLAMPED(x, 0, side - 1), y = CLAMPED(y, 0, side - 1);
        const int3 texel = over_edge(x, y, around.layer, side);
        const uint4 value = texel_value(texture, texture->levels, texel.x, texel.y, texel.z);
        values = (uint4)(values.yzw, PICK(value, component));
        missing = (int4)(missing.yzw, is_missing);
    }
    if (IS_INTEGER(KNOWN(texture->how, format))) return values;
    const float4 thirds = missing != 0 ? (float4)0 : as_float4(values) / 3;
    return missing != 0 ? (uint4)as_uint(thirds.x + thirds.y + thirds.z + thirds.w) : values;
}
