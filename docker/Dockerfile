# From the repository's root: docker build -f docker/Dockerfile -t bcore .

FROM debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/setup.sh scripts/packages.txt scripts/
RUN scripts/setup.sh build package
COPY . .
RUN make -j"$(nproc)" CFLAGS=-O2 deb

FROM debian:bookworm-slim
COPY --from=build /src/build/bcore_*.deb /tmp/
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
        /tmp/bcore_*.deb ca-certificates \
    && apt-get clean \
    && rm -rf /tmp/bcore_*.deb /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data bcore \
    && install -d -o bcore -g bcore -m 700 /data
COPY docker/entrypoint.sh /usr/local/bin/bcore-entrypoint

ENV BCORED_LISTEN=0.0.0.0:8470 BCORED_DATA_DIR=/data/store BCORED_TOKEN_FILE=/data/token
USER 10001:10001
VOLUME /data
EXPOSE 8470
STOPSIGNAL SIGTERM
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD bcore-client health || exit 1
ENTRYPOINT ["bcore-entrypoint"]
