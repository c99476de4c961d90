"""Whether an image's smaller levels can stand in for its first."""

from blitd.model.image import Image
from blitd.runtime.call import Call
from blitd.runtime.handles import if_reachable


async def fresh_mips(call: Call, image: Image) -> int | None:
    """The memory's version, if the image's mip chain was built by the last write to it."""
    if len(image.levels) == 1:
        return None
    [allocation] = call.allocations
    async with if_reachable(), call.session(allocation.device) as session:
        built = await session.fresh_mips(image.memory)
        return built.version if built and built.chain == image.mip_chain else None
    return None
