"""The service's settings. Each is also the variable BLITD_ and its name in capitals."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from blitd.model.limits import Limits

Origin = Annotated[
    str,
    BeforeValidator(lambda origin: origin.lower().removesuffix("/")),
    Field(pattern=r"^(\*|[a-z][a-z0-9+.-]*://[^/\s]+)$"),
]


def _listed(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _joinable(address: str | None) -> str | None:
    """Ray takes some addresses as the wish for a new cluster, or for its client protocol."""
    if address is not None and not re.fullmatch(r"auto|[^/]+:[0-9]+", address):
        raise ValueError("it must be the head's HOST:PORT, or auto")
    if address is not None and find_spec("ray") is None:
        raise ValueError("Ray needs blitd's extra: pip install '.[cluster]'")
    return address


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="BLITD_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8400
    data_dir: Annotated[Path, AfterValidator(_absolute)] = user_data_path("blitd")
    database_url: str | None = None
    api_processes: PositiveInt = 1
    device: Annotated[str, Field(pattern=r"^(?i:auto|cpu|gpu|[0-9]+(,[0-9]+)*)$")] = "auto"
    device_memory: Annotated[ByteSize, Field(gt=0)] | None = None
    work_shape: Literal["auto", "gpu"] = "auto"
    """`gpu` has a CPU device run the kernels that a GPU would, so that tests can reach them."""
    program_cache_dir: Annotated[Path, AfterValidator(_absolute)] | None = None
    """By default each worker uses its own user's cache, which may be on another host."""
    program_cache_bytes: ByteSize = ByteSize(1 << 30)
    loaded_programs: PositiveInt = 256
    tile_cache_bytes: ByteSize = ByteSize(512 << 20)
    """Of the sources' decoded tiles that one API process keeps."""
    header_cache_bytes: ByteSize = ByteSize(128 << 20)
    """Of the sources' headers and tile indexes that one API process keeps."""
    ray_address: Annotated[str | None, AfterValidator(_joinable)] = None
    cors_origins: Annotated[tuple[Origin, ...], NoDecode, BeforeValidator(_listed)] = ()
    trusted_proxies: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)] = (
        "127.0.0.1",
        "::1",
    )
    allow_shared_memory: bool = False
    log_requests: bool = True
    keep_alive_seconds: PositiveInt = 75
    """Longer than load balancers keep an idle connection, so that they close it first."""
    max_decodes: PositiveInt = len(os.sched_getaffinity(0))
    keep_seconds: Annotated[float, Field(gt=0, le=1e9)] = 86400
    hang_seconds: PositiveFloat = 120
    lost_seconds: Annotated[float, Field(ge=2)] = 20
    drain_seconds: PositiveFloat = 30

    @property
    def database(self) -> str | Path:
        return self.database_url or self.data_dir / "handles.sqlite"

    @property
    def pixel_dir(self) -> Path:
        return self.data_dir / "pixels"

    @property
    def private_paths(self) -> list[Path]:
        """What no store may overlap. Links can put the pixels and the database elsewhere."""
        paths = [self.data_dir, self.pixel_dir]
        if self.database_url is None:
            paths.append(Path(self.database))
        elif self.database_url.startswith("sqlite:///"):
            paths.append(Path(self.database_url.removeprefix("sqlite:///").partition("?")[0]))
        return paths
