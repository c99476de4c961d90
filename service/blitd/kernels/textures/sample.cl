// Reads a texture at a list of points.

INLINE uint4 load_vector(global const uint *words, uint count) {
    return (uint4)(words[0], count > 1 ? words[1] : 0, count > 2 ? words[2] : 0,
                   HAS_CUBES && count > 3 ? words[3] : 0);
}

KERNEL sample_points(TEXTURE_ARGUMENTS, global const uint *restrict words,
                     global uint4 *restrict values, const Points points) {
    USE_TEXTURE;
    const uint dimensions = IS_CUBE(how) ? 3 : KNOWN(how, dimensions);
    FOR_EACH_X(i, points.length) {
        global const uint *point = words + i * points.words;
        const uint4 at = load_vector(point, KNOWN(points, coordinates));
        const uint lod = points.lod_column < 0 ? points.lod : point[points.lod_column];
        if (KNOWN(points, mode) == MODE_FETCH) {
            values[i] = fetch(&texture, (uint4)(at.xyz, lod));
        } else if (KNOWN(points, mode) == MODE_GATHER) {
            values[i] = gather(&texture, as_float4(at), points.component);
        } else if (KNOWN(points, uses_gradients)) {
            const int across = points.ddx_column, down = points.ddy_column;
            const uint4 ddx = across < 0 ? points.ddx : load_vector(point + across, dimensions);
            const uint4 ddy = down < 0 ? points.ddy : load_vector(point + down, dimensions);
            values[i] = sample_gradients(&texture, as_float4(at), as_float4(ddx), as_float4(ddy));
        } else {
            values[i] = sample_lod(&texture, as_float4(at), as_float(lod));
        }
    }
}
