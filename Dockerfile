# The server and the command. docs/deployment.md explains how to build and run it; scripts/check-image does both.

# cuda: uses the GPUs assigned to the container, or the CPU if there are none. cpu: builds without the CUDA toolkit.
ARG VARIANT=cuda
# The build and runtime stages share this image, so the programs run on the libraries that they were built with.
ARG BASE_IMAGE=docker.io/library/debian:12-slim
# Only /usr/local/cuda is copied from this image, and only its static runtime is linked.
ARG CUDA_IMAGE=docker.io/nvidia/cuda:13.0.1-devel-ubuntu24.04
# Only /bin/micromamba is copied from this image; scripts/setup uses it to install GCC and CMake.
ARG MICROMAMBA_IMAGE=docker.io/mambaorg/micromamba:2

FROM ${CUDA_IMAGE} AS toolkit
FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${BASE_IMAGE} AS tools-cpu
WORKDIR /src
ENV PATH=/src/.tools/bin:/usr/sbin:/usr/bin:/sbin:/bin
COPY --from=micromamba /bin/micromamba /usr/bin/
COPY scripts/setup scripts/
RUN scripts/setup build
ENV STEREOBP_CUDA=OFF

FROM tools-cpu AS tools-cuda
COPY --from=toolkit /usr/local/cuda/ /usr/local/cuda/
ENV STEREOBP_CUDA=ON

FROM tools-${VARIANT} AS build
ARG CMAKE_BUILD_PARALLEL_LEVEL
COPY . .
RUN scripts/build -DSTEREOBP_CUDA=${STEREOBP_CUDA} -DSTEREOBP_TESTS=OFF stereobp_programs \
    && cpack --config build/CPackConfig.cmake -D CPACK_COMPONENTS_ALL=programs -B /packages \
    && dpkg-deb --root-owner-group --build deploy/debian/no-opengl /packages

FROM ${BASE_IMAGE} AS runtime-cpu
RUN --mount=type=bind,from=build,source=/packages,target=/packages \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /packages/*.deb openssl \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 0 -m 770 /var/lib/stereobp
COPY deploy/entrypoint.sh /usr/local/bin/stereobp-entrypoint

# For the NVIDIA container runtime. It mounts the driver, and rejects one that is too old for the toolkit above.
# GKE instead mounts the driver at /usr/local/nvidia, without registering it with the dynamic loader.
FROM runtime-cpu AS runtime-cuda
ENV NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    NVIDIA_REQUIRE_CUDA="cuda>=13.0" \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    CUDA_CACHE_PATH=/tmp/cuda-cache

FROM runtime-${VARIANT}
LABEL org.opencontainers.image.title=stereobp org.opencontainers.image.licenses=Apache-2.0
# The grace period is within the 10 s that `docker stop` waits.
ENV STEREOBP_LISTEN=0.0.0.0:50051 \
    STEREOBP_HEALTH_LISTEN=127.0.0.1:50052 \
    STEREOBP_METRICS_LISTEN=0.0.0.0:9464 \
    STEREOBP_GRACE_PERIOD=9
EXPOSE 50051 9464
# The generated certificate and its key.
VOLUME /var/lib/stereobp
USER 65532:65532
HEALTHCHECK --interval=10s --timeout=6s --start-period=60s CMD stereobp health --server "$STEREOBP_HEALTH_LISTEN"
ENTRYPOINT ["stereobp-entrypoint"]
