# docker build -t hack .
# docker build -t hack:cuda --build-arg VARIANT=cuda .
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
ARG VARIANT=cpu
# A compiler cache that is mounted from a checkout is of use only at that checkout's path.
ARG SOURCE=/src
# The certificates that packages are fetched with. Behind a proxy that has its own, mount those and name them.
ARG AUTHORITIES=/etc/ssl/certs/ca-certificates.crt
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl
WORKDIR ${SOURCE}
COPY . .
RUN MAMBA_SSL_VERIFY=${AUTHORITIES} CURL_CA_BUNDLE=${AUTHORITIES} ./run install /opt/hack ${VARIANT}

FROM ${BASE}
LABEL org.opencontainers.image.title=HACK org.opencontainers.image.licenses=MIT
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data hack && install -d -o hack -g hack /data
COPY --from=build /opt/hack /opt/hack
# All that the daemon writes, it writes under /data.
ENV PATH=/opt/hack/bin:/usr/local/bin:/usr/bin:/bin \
    HOME=/data \
    TMPDIR=/data \
    HACKD_DATA_DIR=/data/store \
    HACKD_LISTEN=0.0.0.0:50051 \
    HACKD_HEALTH_LISTEN=127.0.0.1:50053 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
# By number, or Kubernetes cannot tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
# The second is for HACKD_HTTP_LISTEN=0.0.0.0:8443.
EXPOSE 50051 8443
HEALTHCHECK --interval=15s --start-period=2m CMD ["hackctl", "--server", "127.0.0.1:50053", "health"]
ENTRYPOINT ["hackd"]
CMD ["--config", "/data/access/hackd.toml"]
