// Sums a GGX lobe over a tree of cells, with the normal and the view along a texel's direction.
//
// Light at a cosine c from there weighs D(c) max(c, 0), where D is the distribution of normals at
// the half vector. A cell stands for its texels by that weight's expansion around its centre. It is
// opened where the second-order term, and so the error, would be too large a share of the result.
// Nothing is drawn at random, so neighbouring texels can be off only by such shares.

// On a CPU a tile of texels goes through the tree together, one in each lane of a vector.
#define LANES (TILE_WIDTH * TILE_HEIGHT)
#if LANES == 8
typedef float8 Floats;
#define ANY(mask) (AS(ulong, CONVERTED(mask, char8)) != 0)
#define ROOTS(v) \
    (Floats)(SQRT(v.s0), SQRT(v.s1), SQRT(v.s2), SQRT(v.s3), SQRT(v.s4), SQRT(v.s5), SQRT(v.s6), \
             SQRT(v.s7))
#else
typedef float Floats;
#define ANY(mask) (mask)
#define ROOTS SQRT
#endif
#define ZEROS ((Floats)0)
#define LANE(floats, lane) ((private float *)&(floats))[lane]

typedef struct {
    Floats x, y, z;
} Normals;

typedef struct {
    Floats red, green, blue, alpha, area, brightness;
} Total;

// How much a cell's two spreads weigh beside the error that is allowed, and the reads to spend.
typedef struct {
    Floats per_area, per_brightness;
    uint reads;
} Demand;

// A cell that reaches further than this share of its distance could hide the lobe's peak.
#define NEAR 0.7f

// Its next sibling, or that of its nearest ancestor that has one. After the last comes 0.
INLINE uint cell_after(uint index) {
    while (index >= FACES && (index - FACES) % 4 == 3) index = (index - FACES) / 4;
    return index == FACES - 1 ? 0 : index + 1;
}

INLINE Total summed(global const Cell *tree, const Normals *normal, Lobe lobe,
                    const Demand *demand) {
    const float falloff = (1 - lobe.alpha_squared) / 2;
    const uint budget = demand->reads * LANES;
    const float per_reserve = 3.0f / (budget + 1);
    Total total = {0};
    uint index = 0, near_reads = FACES, reads = 0;
    do {
        global const Cell *cell = tree + index;
        const float4 centre = cell->centre;
        const float reach = centre.w, brightness = cell->brightness, spread = cell->spread;
        // From the distance, since a cosine near 1 has too few digits for a narrow lobe.
        const Floats x = centre.x - normal->x, y = centre.y - normal->y, z = centre.z - normal->z;
        const Floats apart = x * x + y * y + z * z, versine = (apart + spread) / 2;
        const Floats cosine = 1 - versine, sine_squared = apart * (1 - versine / 2);
        const Floats variance = sine_squared * (spread / 2);
        const Floats inverse = 1 / (lobe.alpha_squared + falloff * versine);
        const Floats density = inverse * inverse, growth = 2 * falloff * inverse;
        // As the reads run out the demand falls, so that the last cells are not left far coarser.
        const float reserve = LESSER((budget - reads) * per_reserve, 1), zeal = reserve * reserve;
        const Floats doubt = zeal * cell->area_spread * demand->per_area +
                             zeal * brightness * spread * demand->per_brightness;

        Floats above = GREATER(cosine, ZEROS), share = cosine > 0 ? (Floats)1 : ZEROS;
        bool is_coarse = false;
        if (ANY(cosine * cosine < GREATER(3 * variance, (Floats)(reach * reach)))) {
            // The horizon cuts through the cell, whose cosines are taken to be spread evenly.
            const Floats deviation = ROOTS(variance), height = GREATER(cosine, -cosine);
            const Floats range = 1.7320508f * deviation;
            share = height < range ? (cosine + range) / (2 * range) : share;
            above = height < range ? share * share * range : above;
            is_coarse = ANY(height < reach && density * doubt > 4 * deviation + 8 * height);
        }
        const Floats slope = density * (growth * above + share);
        const Floats bend = density * growth * (1.5f * growth * above + 2 * share);
        is_coarse |= reach > 0 && ANY(bend * (sine_squared + spread) * doubt > 4);

        const bool is_near = ANY(apart + 4 * lobe.alpha_squared < reach * reach / (NEAR * NEAR));
        if (is_near && near_reads + 4 <= lobe.near_reads * LANES) {
            near_reads += 4, index = 4 * index + FACES;
        } else if (is_coarse && reads + 4 <= budget) {
            reads += 4, index = 4 * index + FACES;
        } else {
            const Floats weight = density * above + bend * variance / 2;
#define WEIGHED(sum, along_x, along_y, along_z) \
    (weight * (sum) + slope * (normal->x * along_x + normal->y * along_y + normal->z * along_z))
#define CHANNEL(c) WEIGHED(cell->light.c, cell->light_x.c, cell->light_y.c, cell->light_z.c)
            total.red += CHANNEL(x), total.green += CHANNEL(y);
            total.blue += CHANNEL(z), total.alpha += CHANNEL(w);
            total.area += WEIGHED(cell->area.w, cell->area.x, cell->area.y, cell->area.z);
            total.brightness += weight * brightness;
            index = cell_after(index);
        }
    } while (index);
    return total;
}

KERNEL lobe(global const Cell *restrict trees, global uchar *restrict dst, SIDES, const Lobe op) {
    const uint side = sides.dst.extent.x;
    TAKE_TEXEL(column, row, z, (side + TILE_WIDTH - 1) / TILE_WIDTH);
#define LANE_X(lane) LESSER(column * TILE_WIDTH + (lane) % TILE_WIDTH, side - 1)
#define LANE_Y(lane) LESSER(row * TILE_HEIGHT + (lane) / TILE_WIDTH, side - 1)
    Normals normal;
    for (uint i = 0; i < LANES; i++) {
        const float3 n = cube_direction(face_point(LANE_X(i) + 0.5f, LANE_Y(i) + 0.5f, side), z);
        LANE(normal.x, i) = n.x, LANE(normal.y, i) = n.y, LANE(normal.z, i) = n.z;
    }

    // The first pass finds a rough result, beside which the second measures its errors.
    global const Cell *tree = trees + (ulong)(z / FACES) * op.cells;
    Total total;
    Demand demand = {0};
    for (uint pass = 0; pass < 2; pass++) {
        total = summed(tree, &normal, op, &demand);
        demand.per_area = 1 / (op.tolerance * GREATER(total.area, (Floats)0x1p-40f));
        demand.per_brightness = 1 / (op.tolerance * GREATER(total.brightness, (Floats)0x1p-80f));
        demand.reads = op.samples;
    }

    // An expansion may undershoot, but light that is nowhere negative must not become so.
    float least = 0;
    for (uint face = 0; face < FACES; face++) least = LESSER(least, tree[face].least);
    for (uint i = 0; i < LANES; i++) {
        const float area = LANE(total.area, i);
        const float4 light = (float4)(LANE(total.red, i), LANE(total.green, i), LANE(total.blue, i),
                                      LANE(total.alpha, i)) / (area > 0 ? area : NAN);
        write_light(light < least ? (float4)least : light, dst, &sides, srgb, LANE_X(i), LANE_Y(i),
                    z);
    }
}
