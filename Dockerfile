FROM debian:trixie-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 tini \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip python3-venv
COPY . /source
# `zarr` reads OME-Zarr, `heic` reads HEIC files, and `cluster` adds Ray.
ARG EXTRA=postgres,zarr
# The wheel of PoCL fails on some new CPUs and has no Arm build, so Debian's takes its place.
RUN python3 -m venv --without-pip /opt/blitd \
    && pip --python /opt/blitd install --constraint /source/constraints.txt "/source[$EXTRA]" \
    && pip --python /opt/blitd uninstall -y pocl-binary-distribution

FROM base
# Debian's packages: rocm-opencl-icd is for AMD. NVIDIA's driver comes from the host and needs none.
ARG DRIVERS=pocl-opencl-icd
RUN apt-get update \
    && apt-get install -y --no-install-recommends $DRIVERS \
    && rm -rf /var/lib/apt/lists/*

# NVIDIA's container toolkit mounts the library, but not the file that names it to OpenCL.
RUN mkdir -p /etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility

# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 8400 --create-home blitd \
    && install -d -o blitd -g blitd -m 700 /var/lib/blitd /var/cache/blitd
COPY --from=build /opt/blitd /opt/blitd
COPY docker/ /usr/local/bin/
ENV PATH=/opt/blitd/bin:$PATH \
    BLITD_HOST=0.0.0.0 \
    BLITD_PORT=8400 \
    BLITD_DATA_DIR=/var/lib/blitd \
    XDG_CACHE_HOME=/var/cache/blitd \
    CUDA_CACHE_PATH=/var/cache/blitd/nvidia

USER 8400:8400
VOLUME /var/lib/blitd /var/cache/blitd
EXPOSE 8400
HEALTHCHECK --interval=10s --timeout=10s --start-period=2m CMD ["blitd-ready"]
# tini reaps orphans, and signals only blitd, which stops its own children in order.
ENTRYPOINT ["tini", "--", "blitd-entry"]
CMD ["serve"]
