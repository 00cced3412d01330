FROM gcr.io/oss-fuzz-base/base-builder-rust
COPY . $SRC/phidelity
WORKDIR $SRC/phidelity
COPY .clusterfuzzlite/build.sh $SRC/
