# From the top of the checkout: docker build -f packaging/Dockerfile -t tap-gcs-files .

FROM debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/packages.sh scripts/packages.txt scripts/
RUN scripts/packages.sh install make build deb
COPY . .
RUN make deb

# The package's dependencies bring the libraries, the CA certificates and the time zones.
FROM debian:bookworm-slim
COPY --from=build /src/build/dist/*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends /tmp/*.deb \
    && apt-get clean \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home tap
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001
WORKDIR /home/tap
ENTRYPOINT ["tap-gcs-files"]
