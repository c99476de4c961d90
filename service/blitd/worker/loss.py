"""What a batch may do with memory whose contents were lost."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from blitd.model.batch import Use
from blitd.model.errors import BlitError, Code
from blitd.model.regions import Region
from blitd.store.ledger import State


def sections_still_lost(
    uses: Sequence[tuple[Use, Region]], states: Mapping[str, State]
) -> dict[str, int]:
    """For each allocation, its lost sections after the batch.

    A lost section may only be overwritten whole: anything else would show zeros as its pixels.
    """
    lost = {id: state.lost & (1 << len(state.sections)) - 1 for id, state in states.items()}
    for use, region in uses:
        if not lost[region.memory]:
            continue
        bounds = pairwise(accumulate(states[region.memory].sections, initial=0))
        for section, (start, end) in enumerate(bounds):
            if (
                not lost[region.memory] >> section & 1
                or end <= region.offset
                or region.end <= start
            ):
                continue
            covers = region.is_contiguous and region.offset <= start and end <= region.end
            if use is not Use.OVERWRITE or not covers:
                raise BlitError(Code.CONTENT_LOST, _explain(states[region.memory]))
            lost[region.memory] &= ~(1 << section)
    return lost


def _explain(state: State) -> str:
    cause = "its files are damaged" if state.patches else "it was scratch memory in a crash"
    return (
        f"the contents are lost, because {cause}; write the whole buffer or level to use it again"
    )
