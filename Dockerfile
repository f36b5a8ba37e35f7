# Any image with Rust, cc and a static glibc will do.
ARG BUILDER=rust:1.95-slim-bookworm

FROM ${BUILDER} AS build
WORKDIR /build
COPY . .
# An explicit --target keeps crt-static away from proc macros, which must be shared libraries.
RUN target="$(rustc --print host-tuple)" \
    && RUSTFLAGS="-C target-feature=+crt-static" \
        cargo build --release --locked --bin zsetd --target "$target" \
    && mkdir -p /out/data \
    && cp "target/$target/release/zsetd" /out/zsetd

FROM scratch
COPY --from=build /out/zsetd /zsetd
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
VOLUME /data
EXPOSE 6379
HEALTHCHECK --interval=10s --timeout=5s CMD ["/zsetd", "ping"]
# Flags given to `docker run` come after these and override them.
# To set a password and keep it out of the process list, use ZSETD_REQUIREPASS.
ENTRYPOINT ["/zsetd", "--bind", "0.0.0.0", "--protected-mode", "no", "--dir", "/data"]
