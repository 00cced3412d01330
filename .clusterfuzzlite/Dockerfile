FROM gcr.io/oss-fuzz-base/base-builder-rust
# The image's own Rust is older than the crate needs, and the sanitizer needs a nightly.
ENV RUSTUP_TOOLCHAIN=nightly
RUN rustup toolchain install nightly --profile minimal --component rust-src
COPY . $SRC/phidelity
WORKDIR $SRC/phidelity
COPY .clusterfuzzlite/build.sh $SRC/
