"""Bakes a block-compressed game texture with all its mip levels, as KTX2 or DDS, in one request.

bake_texture.py leaf.png leaf.ktx2 --mask outline.png --cutout 0.5
bake_texture.py bumps.png bumps.ktx2 --normal-map --tiling
bake_texture.py occlusion.png surface.dds --packed roughness.png metalness.png
"""

import argparse
from pathlib import Path

from blitd_client import Batch, Client
from blitd_client.types import Compression, MipmapOptions


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("picture", type=Path, help="colour, unless an option says otherwise")
    parser.add_argument("texture", type=Path, help="ends in .ktx2 or .dds")
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument("--normal-map", action="store_true", help="the texels are unit vectors")
    kind.add_argument(
        "--packed",
        type=Path,
        nargs="*",
        metavar="GREY",
        help="the channels are separate numbers; up to three greys replace green, blue and alpha",
    )
    parser.add_argument("--mask", type=Path, help="a grey picture that becomes the alpha")
    parser.add_argument("--cutout", type=float, help="an alpha test's cut-off, as for foliage")
    parser.add_argument("--tiling", action="store_true", help="filter across the edges")
    parser.add_argument("--effort", choices=["fast", "normal", "best"])
    arguments = parser.parse_args()
    if len(arguments.packed or ()) > 3:
        parser.error("--packed takes at most three greys")
    if arguments.normal_map and (arguments.mask or arguments.cutout):
        parser.error("a normal map has no alpha")
    return arguments


def main() -> None:
    arguments, batch = parse_arguments(), Batch()
    compression: Compression = "bc7"
    if arguments.normal_map:
        # BC5 spends all its bits on x and y, and the shader works out z.
        texture = batch.file(arguments.picture, format="rgb_unorm16", transfer="data", levels="all")
        compression = "bc5"
    elif arguments.packed is not None:
        texture = batch.file(arguments.picture, format="rgba_unorm8", transfer="data", levels="all")
    else:
        # Colour is averaged in linear light and weighted by alpha, so edges get no dark fringe.
        texture = batch.file(arguments.picture, format="srgba_unorm8", levels="all")

    greys = dict(zip("gba", arguments.packed or (), strict=False))
    if arguments.mask:
        greys["a"] = arguments.mask
    for channel, grey in greys.items():
        # As `data`, a grey picture keeps its codes. Otherwise they would be decoded as sRGB.
        batch.blit(batch.file(grey, transfer="data"), texture, swizzle="rrrr", channels=channel)

    mips: MipmapOptions = {"filter": "triangle", "normal_map": arguments.normal_map}
    if arguments.tiling:
        mips["address"] = "repeat"
    if arguments.cutout:
        mips["alpha_coverage"] = arguments.cutout
    batch.mipmaps(texture, **mips)

    extension = arguments.texture.suffix.lstrip(".")
    batch.result(texture, extension, compression=compression, effort=arguments.effort)
    with Client() as client:
        client.run(batch).save(arguments.texture)


if __name__ == "__main__":
    main()
