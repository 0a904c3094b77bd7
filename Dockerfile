FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /willjoin

FROM debian:bookworm-slim
COPY --from=build /willjoin/bin/willjoin /usr/local/bin/
USER 65534
ENTRYPOINT ["willjoin"]
