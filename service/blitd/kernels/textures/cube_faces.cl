// Directions and the faces of a cube, as Vulkan lays them out: +x, -x, +y, -y, +z and -z.

#define FACES 6

// In a tie, z wins over y, and y over x.
INLINE uint face_towards(float3 direction) {
    const float x = GREATER(direction.x, -direction.x), y = GREATER(direction.y, -direction.y),
                z = GREATER(direction.z, -direction.z);
    if (z >= x && z >= y) return 4 + (direction.z < 0);
    return y >= x ? 2 + (direction.y < 0) : direction.x < 0;
}

// A vector along a face's rows, down its columns, and out through its centre.
INLINE float3 to_face(float3 vector, uint face) {
    const float sense = face % 2 ? -1 : 1;
    if (face < 2) return (float3)(-sense * vector.z, -vector.y, sense * vector.x);
    if (face < 4) return (float3)(vector.x, sense * vector.z, sense * vector.y);
    return (float3)(sense * vector.x, -vector.y, sense * vector.z);
}

INLINE float3 from_face(float3 vector, uint face) {
    const float sense = face % 2 ? -1 : 1;
    if (face < 2) return (float3)(sense * vector.z, -vector.y, -sense * vector.x);
    if (face < 4) return (float3)(vector.x, sense * vector.z, sense * vector.y);
    return (float3)(sense * vector.x, -vector.y, sense * vector.z);
}

INLINE bool is_off_face(int index, int side) {
    return index < 0 || index >= side;
}

// The x, y and layer of a texel that may lie just over one edge of its layer's face.
INLINE int3 over_edge(int x, int y, int layer, int side) {
    if (!is_off_face(x, side) && !is_off_face(y, side)) return (int3)(x, y, layer);
    // In half texels from the cube's centre, where every number is whole.
    const float3 folded = (float3)(CLAMPED(2 * x + 1 - side, -side, side),
                                   CLAMPED(2 * y + 1 - side, -side, side), side - 1);
    const float3 direction = from_face(folded, layer % FACES);
    const uint face = face_towards(direction);
    const float3 there = to_face(direction, face);
    return (int3)(((int)there.x + side) / 2, ((int)there.y + side) / 2,
                  layer - layer % FACES + face);
}
