FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# The task gathers the programs, their shared libraries and the CA bundle under image/root.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo xtask image && cp -a target/image/root /image && cp -a target/image-jre/root /image-jre

# The runner for Kafka Connect plugins: docker build --target jre .
FROM scratch AS jre
COPY --from=build /image-jre /
ENV PATH=/usr/local/bin \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    JAVA_HOME=/opt/java \
    WEIRGATE_PLUGIN_HOST=/opt/plugin-host \
    LANG=C.UTF-8
USER 65532:65532
ENTRYPOINT ["weirgate"]

FROM scratch
COPY --from=build /image /
ENV PATH=/usr/local/bin \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 65532:65532
ENTRYPOINT ["weirgate"]
