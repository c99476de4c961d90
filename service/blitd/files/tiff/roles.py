"""Which of a page's samples are colour, alpha or plain numbers."""

from typing import NamedTuple

from blitd.files.reader import damaged_file
from blitd.files.tiff.page import Page
from blitd.files.tiff.tags import ASSOCIATED_ALPHA, STRAIGHT_ALPHA, UNSPECIFIED, Photometric, Tag
from blitd.model.choices import Alpha

_ALPHAS = {ASSOCIATED_ALPHA: Alpha.PREMULTIPLIED, STRAIGHT_ALPHA: Alpha.STRAIGHT}
_COLORS: dict[int, int] = {Photometric.RGB: 3, Photometric.YCBCR: 3, Photometric.CMYK: 4}


class Roles(NamedTuple):
    kept: int
    """How many samples are imported, counting a palette's index as its three colours."""
    colors: int
    """How many of those are colour, or 0 if they are plain numbers."""
    alpha: Alpha = Alpha.DATA
    is_opaque: bool = False
    """Whether there is a fourth band that is no alpha."""


def roles_of(page: Page, *, converts: bool) -> Roles:
    """Inks and L*a*b* are colour only if they are converted."""
    stored = _COLORS.get(page.photometric, 3 if page.is_lab and page.samples > 2 else 1)
    if (extras := page.samples - stored) < 0:
        detail = f"its colour space needs {stored} samples, and it has {page.samples}"
        raise damaged_file("TIFF", detail)
    # Where the tag is missing, as from OpenCV, one sample more is alpha.
    marks = page.numbers(Tag.EXTRA_SAMPLES).tolist()
    marks = (marks or [STRAIGHT_ALPHA if extras == 1 else UNSPECIFIED])[:extras]
    alpha = _ALPHAS.get(marks[0], Alpha.DATA) if extras else Alpha.DATA
    has_alpha = alpha is not Alpha.DATA
    colors = 3 if page.photometric == Photometric.PALETTE else stored
    if (colors == 1 and extras > has_alpha) or ((colors == 4 or page.is_lab) and not converts):
        ends_in_alpha = 0 < extras == len(marks) and marks[-1] in _ALPHAS
        return Roles(page.samples, 0, is_opaque=page.samples == 4 and not ends_in_alpha)
    has_fourth_band = (colors, extras) == (3, 1) and not has_alpha
    return Roles(colors + (has_alpha or has_fourth_band), colors, alpha, has_fourth_band)
