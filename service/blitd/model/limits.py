"""The limits that an operator can set."""

from typing import Annotated

from pydantic import BaseModel, ByteSize, ConfigDict, Field, PositiveFloat, PositiveInt

from blitd.model.errors import BlitError, Code


class Limits(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    max_json_bytes: ByteSize = ByteSize(16 << 20)
    """Of a JSON body."""
    max_json_depth: Annotated[int, Field(ge=8, le=128)] = 32
    """Of the lists and objects in a JSON body."""
    max_file_bytes: ByteSize = ByteSize(4 << 30)
    """Of the files in one request."""
    max_pixels: PositiveInt = 1 << 30
    """Of a decoded file or a rendered picture."""
    max_decoded_bytes: ByteSize = ByteSize(4 << 30)
    """Of one decoded or exported file, and of all that one API process decodes at a time."""
    max_decode_seconds: PositiveFloat = 120
    """That one file may take to decode."""
    max_decodes: PositiveInt = 4
    """Files that one API process decodes at a time."""
    max_build_seconds: PositiveFloat = 120
    """That one program may take to build."""
    max_request_seconds: PositiveFloat = 3600
    """From a request's arrival to the end of its answer."""
    max_idle_seconds: PositiveFloat = 60
    """That a body or an answer may go without a byte."""
    max_commands: PositiveInt = 10_000
    """In one batch."""
    max_rects: PositiveInt = 1 << 16
    """Of all the blits in one batch."""
    max_weights: PositiveInt = 1 << 21
    """Of all the convolutions in one batch, those of Gaussians included."""
    max_temps: PositiveInt = 1024
    """In one batch, file parts included."""
    max_temp_bytes: ByteSize = ByteSize(256 << 30)
    """Of a tenant's temps on one device, and again of its uploads and results on their way."""
    max_command_work: PositiveInt = 1 << 38
    """Texels that one command reads or fills."""
    max_launches: PositiveInt = 250_000
    """Kernel launches that one batch is planned as."""
    max_programs: PositiveInt = 1024
    """Different programs that one batch runs, which are all loaded until it ends."""
    max_code_bytes: ByteSize = ByteSize(64 << 10)
    """Of a program's code."""
    max_program_args: Annotated[int, Field(ge=1, le=96)] = 64
    """Of one program. More would not fit the arguments that OpenCL promises a kernel."""
    max_table_length: PositiveInt = 1 << 16
    """Of a program's table."""
    max_program_steps: PositiveInt = 1 << 16
    """That a program takes for one texel, which cannot give way to another tenant."""
    max_points: PositiveInt = 1 << 24
    """In one read or write of a texture or surface."""
    max_array_bytes: ByteSize = ByteSize(256 << 20)
    """Of a .npy body of points."""
    max_source_bytes: ByteSize = ByteSize(1 << 30)
    """Of the decoded tiles that one request reads from sources."""
    max_store_reads: PositiveInt = 32
    """That one API process has under way at one store for one tenant, and again for its links."""
    max_store_seconds: PositiveFloat = 30
    """That a store may take to answer one read, which is of 4 MiB at most."""
    max_chunk_age_seconds: PositiveFloat = 60
    """That a Zarr's chunk is served from a cache, since it can change unnoticed."""
    max_open_requests: PositiveInt = 1024
    """Of one tenant at one API process, event streams included."""
    max_requests: PositiveInt = 256
    """That one API process has under way for one tenant at one device."""
    max_jobs: PositiveInt = 256
    """Unfinished, of one tenant at one device."""

    def check(self, limit: str, amount: int, what: str, field: str | None = None) -> None:
        """Refuse an `amount` past the named limit; `what` says what was counted."""
        if amount > (allowed := getattr(self, limit)):
            detail = f"{what}: {amount} is over the limit of {allowed:d} ({limit})"
            raise BlitError(Code.TOO_LARGE, detail, field)
