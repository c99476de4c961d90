"""Bakes an HDR panorama into a prefiltered BC6H cube map, as KTX2 or DDS, in one request.

bake_environment.py sky.exr specular.ktx2 --size 512 --irradiance diffuse.ktx2
"""

import argparse
from pathlib import Path

from blitd_client import Batch, Client
from blitd_client.types import Levels

IRRADIANCE_SIZE = 32


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("panorama", type=Path, help="an equirectangular picture")
    parser.add_argument("specular", type=Path, help="ends in .ktx2 or .dds")
    parser.add_argument("--size", type=int, default=256, help="of a face")
    parser.add_argument("--levels", type=int, help="of roughness from 0 to 1; by default all")
    parser.add_argument("--irradiance", type=Path, help="a second cube, for diffuse light")
    return parser.parse_args()


def main() -> None:
    arguments, batch = parse_arguments(), Batch()
    panorama = batch.file(arguments.panorama)

    # As the cubes are `linear`, an sRGB panorama is decoded on its way into them.
    levels: Levels = arguments.levels or "all"
    specular = batch.temp(
        "rgb_float16", arguments.size, cube=True, transfer="linear", levels=levels
    )
    batch.environment(panorama, specular, "ggx")
    cubes = {"specular": (specular, arguments.specular)}
    if arguments.irradiance:
        diffuse = batch.temp("rgb_float16", IRRADIANCE_SIZE, cube=True, transfer="linear")
        batch.environment(panorama, diffuse, "irradiance")
        cubes["diffuse"] = diffuse, arguments.irradiance

    for name, (cube, path) in cubes.items():
        batch.result(cube, path.suffix.lstrip("."), name=name, compression="bc6h")
    with Client() as client:
        parts = client.run(batch).parts
    for name, (_, path) in cubes.items():
        parts[name].save(path)


if __name__ == "__main__":
    main()
