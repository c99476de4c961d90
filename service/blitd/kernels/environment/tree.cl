// Builds trees of cells. The six roots come first, and the children of cell i start at 4i + 6.

// So that a black cell has a centre too.
#define DARKEST 0x1p-60f

INLINE uint spaced_bits(uint bits) {
    bits = (bits | bits << 8) & 0x00FF00FF;
    bits = (bits | bits << 4) & 0x0F0F0F0F;
    bits = (bits | bits << 2) & 0x33333333;
    return (bits | bits << 1) & 0x55555555;
}

INLINE uint cell_index(uint x, uint y, uint layer, uint depth) {
    const uint on_a_face = 1 << 2 * depth;
    return 2 * (on_a_face - 1) + layer % FACES * on_a_face + (spaced_bits(x) | spaced_bits(y) << 1);
}

INLINE float3 cell_corner(uint x, uint y, uint layer, uint depth, uint corner) {
    return cube_direction(face_point(x + corner % 2, y + corner / 2, 1 << depth), layer);
}

// The same sums, about another centre. The weighted `spread` is left to the caller.
INLINE Cell moved(Cell cell, float3 centre) {
    const float3 offset = cell.centre.xyz - centre;
    cell.centre.xyz = centre;
    cell.light_x += cell.light * offset.x;
    cell.light_y += cell.light * offset.y;
    cell.light_z += cell.light * offset.z;
    cell.area_spread += 2 * dotted(cell.area.xyz, offset) + cell.area.w * squared(offset);
    cell.area.xyz += cell.area.w * offset;
    return cell;
}

// Sums about the middle of a square, which keeps the offsets small.
typedef struct {
    Cell cell;
    // Those of the offsets and of their squares, weighted by brightness.
    float3 pull;
    float squares;
} Merger;

INLINE Merger merger_at(uint x, uint y, uint layer, uint depth) {
    Merger merger = {0};
    merger.cell.centre.xyz = cube_direction(face_point(x + 0.5f, y + 0.5f, 1 << depth), layer);
    return merger;
}

INLINE void merge(Merger *merger, Cell part) {
    Cell *sum = &merger->cell;
    const float3 offset = part.centre.xyz - sum->centre.xyz;
    part = moved(part, sum->centre.xyz);
    sum->light += part.light;
    sum->light_x += part.light_x, sum->light_y += part.light_y, sum->light_z += part.light_z;
    sum->area += part.area, sum->area_spread += part.area_spread;
    sum->brightness += part.brightness;
    sum->least = LESSER(sum->least, part.least);
    merger->pull += part.brightness * offset;
    merger->squares += part.brightness * (part.spread + squared(offset));
}

INLINE Cell merged(const Merger *merger) {
    Cell cell = merger->cell;
    if (cell.brightness == 0) return cell;
    const float3 offset = merger->pull / cell.brightness;
    cell.spread = GREATER(merger->squares / cell.brightness - squared(offset), 0);
    return moved(cell, cell.centre.xyz + offset);
}

INLINE void merge_texel(Merger *merger, float4 light, float3 direction, float solid_angle) {
    const float4 size = light < 0 ? -light : light;
    Cell cell = {0};
    cell.centre.xyz = direction;
    cell.light = light * solid_angle;
    cell.area.w = solid_angle;
    cell.brightness = (size.x + size.y + size.z + DARKEST) * solid_angle;
    cell.least = LESSER(LESSER(light.x, light.y), LESSER(light.z, light.w));
    merge(merger, cell);
}

// The first of `size` texels whose centre is not before a cell.
INLINE int first_in_cell(uint cell, uint depth, uint size) {
    return (2 * cell * size + (1 << depth) - 1) >> (depth + 1);
}

INLINE void merge_from_cube(Merger *merger, uint x, uint y, uint layer, uint depth, uint parts,
                            global const uchar *src, const Sides *sides, Curve srgb) {
    const uint side = sides->src.extent.x * parts;
    const float area = 4.0f / side / side;
    for (int j = first_in_cell(y, depth, side); j < first_in_cell(y + 1, depth, side); j++) {
        for (int i = first_in_cell(x, depth, side); i < first_in_cell(x + 1, depth, side); i++) {
            float4 light;
            if (!read_light(&light, src, sides, srgb, i / parts, j / parts, layer)) continue;
            const float3 point = face_point(i + 0.5f, j + 0.5f, side);
            // The density's curvature counts in a large texel.
            const float near = 1 / squared(point), curvature = near * (9 - 15 * near);
            const float solid_angle = area * density_at(point) * (1 + area / 24 * curvature);
            merge_texel(merger, light, cube_direction(point, layer), solid_angle);
        }
    }
}

INLINE bool is_in_cell(float3 direction, uint x, uint y, uint layer, uint depth) {
    const uint face = layer % FACES;
    const int side = 1 << depth;
    const float3 point = to_face(direction, face);
    return face_towards(direction) == face &&
           CLAMPED((int)((point.x / point.z + 1) * side / 2), 0, side - 1) == x &&
           CLAMPED((int)((point.y / point.z + 1) * side / 2), 0, side - 1) == y;
}

INLINE void merge_from_panorama(Merger *merger, uint x, uint y, uint layer, uint depth, uint2 parts,
                                global const uchar *src, const Sides *sides, Curve srgb) {
    const int width = sides->src.extent.x * parts.x, height = sides->src.extent.y * parts.y;
    // No leaf lies across an axis of its face, so its corners bound it in u and v.
    const float3 middle = merger->cell.centre.xyz;
    const float longitude = longitude_of(middle);
    float2 least = 1, most = 0;
    for (uint i = 0; i < 4; i++) {
        const float3 corner = cell_corner(x, y, layer, depth, i);
        const float along = GREATER(middle.x * corner.x + middle.z * corner.z, FLT_MIN);
        const float turn = atanpi((middle.x * corner.z - middle.z * corner.x) / along) / 2;
        const float2 place = (float2)(longitude + turn, colatitude_of(corner));
        least = place < least ? place : least, most = place > most ? place : most;
    }
    // The margin is for rounding.
    const float2 size = (float2)(width, height);
    const int2 first = convert_int2(least * size + 0.25f), end = convert_int2(most * size + 0.75f);
    for (int j = first.y; j < LESSER(end.y, height); j++) {
        const float v = (j + 0.5f) / height, sine = sinpi(v), cosine = cospi(v);
        const float solid_angle = sine * 2 * M_PI_F * M_PI_F / width / height;
        for (int i = first.x; i < LESSER(end.x, width); i++) {
            const float turn = (float)(2 * i + 1) / width;
            const float3 direction = (float3)(-sine * sinpi(turn), cosine, sine * cospi(turn));
            float4 light;
            if (is_in_cell(direction, x, y, layer, depth) &&
                read_light(&light, src, sides, srgb, i / parts.x, j / parts.y, layer / FACES))
                merge_texel(merger, light, direction, solid_angle);
        }
    }
}

KERNEL leaves(global Cell *restrict trees, const uint cells, const uint depth,
              global const uchar *restrict src, SIDES, const uint4 parts) {
    TAKE_TEXEL(x, y, z, 1 << depth);
    Merger merger = merger_at(x, y, z, depth);
    if (sides.src.is_cube) merge_from_cube(&merger, x, y, z, depth, parts.x, src, &sides, srgb);
    else merge_from_panorama(&merger, x, y, z, depth, parts.xy, src, &sides, srgb);
    trees[(ulong)(z / FACES) * cells + cell_index(x, y, z, depth)] = merged(&merger);
}

KERNEL parents(global Cell *trees, const uint cells, const uint depth) {
    TAKE_TEXEL(x, y, z, 1 << depth);
    global Cell *tree = trees + (ulong)(z / FACES) * cells;
    const uint index = cell_index(x, y, z, depth);
    Merger merger = merger_at(x, y, z, depth);
    for (uint child = 0; child < 4; child++) merge(&merger, tree[4 * index + FACES + child]);
    Cell cell = merged(&merger);
    for (uint i = 0; i < 4 && cell.brightness > 0; i++) {
        const float reach = SQRT(squared(cell_corner(x, y, z, depth, i) - cell.centre.xyz));
        cell.centre.w = GREATER(cell.centre.w, reach);
    }
    tree[index] = cell;
}
