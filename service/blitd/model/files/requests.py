"""Asking for an exported file."""

from blitd.model.fields import BoxRequest
from blitd.model.textures.encoding import Compression, Effort


class ExportQuery(BoxRequest):
    """Exports and a batch's results share these options."""

    compression: Compression | None = None
    """Encodes the stored values of a `dds` or `ktx2` as blocks, which loses precision."""
    effort: Effort | None = None
    """How long the `compression` searches for each block: `normal` by default."""
    zstd: bool = False
    """Supercompresses each level of a `ktx2` with Zstandard, which loses nothing."""
