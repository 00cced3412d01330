# Needs Rust, a C compiler, and Python with pip.

PREFIX ?= $(HOME)/.local
PYTHON ?= python3
# The newest that has a wheel for this machine. On AArch64 Linux, 5.5 needs glibc 2.38.
Z3_VERSIONS := >=4.15.4.0,<=5.5.0.0
Z3 := .z3/lib/libz3.$(if $(filter Darwin,$(shell uname -s)),dylib,so)
BINARY := $(or $(CARGO_TARGET_DIR),target)/release/phidelity

.PHONY: build profile-guided demo test install bench fuzz z3

build: z3
	cargo build --release --locked

# Needs llvm-profdata: `rustup component add llvm-tools`, or name another in LLVM_PROFDATA.
profile-guided: z3
	benches/profile-guided

demo: build
	$(BINARY) check $(if $(filter x86_64,$(shell uname -m)),--require-native) examples/demo.js

test: z3
	cargo test --locked --no-fail-fast

# The binary looks for z3 in ../lib/phidelity first: see build.rs.
install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/lib/phidelity"
	cp -PR .z3/lib/libz3.* "$(DESTDIR)$(PREFIX)/lib/phidelity"
	install -m 755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin"

bench: z3
	benches/fetch-octane
	cargo bench --locked --bench validation --bench native

fuzz: z3
	fuzz/run $(TARGETS)

z3: $(Z3)

# The library from z3's makers' own wheel.
define unpack-z3
rm -rf .z3/wheel
$(PYTHON) -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
    --only-binary :all: --target .z3/wheel 'z3-solver$(Z3_VERSIONS)'
mkdir -p .z3/lib
endef

# Each target is made last, so a cut-short download starts again.
.z3/lib/libz3.so:
	$(unpack-z3)
	cp .z3/wheel/z3/lib/libz3.so.* .z3/lib
	rm -rf .z3/wheel
	cd .z3/lib && ln -sf "$$(ls libz3.so.* | head -n 1)" libz3.so

.z3/lib/libz3.dylib:
	$(unpack-z3)
	install_name_tool -id @rpath/libz3.dylib .z3/wheel/z3/lib/libz3.dylib
	codesign --force --sign - .z3/wheel/z3/lib/libz3.dylib
	cp .z3/wheel/z3/lib/libz3.dylib $@
	rm -rf .z3/wheel
