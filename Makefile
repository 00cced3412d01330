# Needs Rust, a C compiler, and Python with pip.

PREFIX ?= $(HOME)/.local
PYTHON ?= python3
Z3_VERSION := 5.5.0.0
Z3 := .z3/lib/libz3.so
BINARY := $(or $(CARGO_TARGET_DIR),target)/release/phidelity

.PHONY: build profile-guided demo test install bench fuzz z3

build: z3
	cargo build --release --locked

# Needs llvm-profdata: `rustup component add llvm-tools`, or name another in LLVM_PROFDATA.
profile-guided: z3
	benches/profile-guided

demo: build
	$(BINARY) check --require-native examples/demo.js

test: z3
	cargo test --locked --no-fail-fast

# The binary looks for z3 in ../lib/phidelity first: see build.rs.
install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/lib/phidelity"
	install -m 755 .z3/lib/libz3.so.* "$(DESTDIR)$(PREFIX)/lib/phidelity"
	install -m 755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin"

bench: z3
	benches/fetch-octane
	cargo bench --locked --bench validation --bench native

fuzz: z3
	fuzz/run $(TARGETS)

z3: $(Z3)

# The library from z3's makers' own wheel. The link is made last, so a cut-short download starts again.
$(Z3):
	rm -rf .z3/wheel
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
	    --only-binary :all: --target .z3/wheel z3-solver==$(Z3_VERSION)
	mkdir -p .z3/lib
	cp .z3/wheel/z3/lib/libz3.so.* .z3/lib
	rm -rf .z3/wheel
	cd .z3/lib && ln -sf "$$(ls libz3.so.* | head -n 1)" libz3.so
