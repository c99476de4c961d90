"""Bakes a picture into a game texture with all its mip levels, as KTX2 or DDS, in one request."""

import argparse
from pathlib import Path

from blitd_client import Batch, Client
from blitd_client.types import MipmapOptions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument("texture", type=Path, help="ends in .ktx2 or .dds")
    parser.add_argument("--tiling", action="store_true", help="filter across the edges")
    parser.add_argument("--normal-map", action="store_true", help="keep texels unit vectors")
    parser.add_argument("--cutout", type=float, help="an alpha test's cut-off, as for foliage")
    arguments = parser.parse_args()

    mips: MipmapOptions = {"filter": "triangle", "normal_map": arguments.normal_map}
    if arguments.tiling:
        mips["address"] = "repeat"
    if arguments.cutout:
        mips["alpha_coverage"] = arguments.cutout

    batch = Batch()
    if arguments.normal_map:
        texture = batch.file(arguments.picture, format="rgba_unorm8", transfer="data", levels="all")
    else:
        # Colour is averaged in linear light and weighted by alpha, so edges get no dark fringe.
        texture = batch.file(arguments.picture, format="srgba_unorm8", levels="all")
    batch.mipmaps(texture, **mips).result(texture, arguments.texture.suffix.lstrip("."))
    with Client() as client:
        client.run(batch).save(arguments.texture)


if __name__ == "__main__":
    main()
