# Short names for the usual jobs. Each installs the Debian packages that it lacks, from .ci/packages.

JOBS ?= $(shell nproc)
PRESET ?= release
BIN = build/$(PRESET)/bin
BUILD = cmake --build --preset $(PRESET) --parallel $(JOBS)

.PHONY: all
all: configure
	$(BUILD)

.PHONY: configure
configure:
	@.ci/install build libraries
	@cmake --preset $(PRESET) --log-level=WARNING

.PHONY: test
test: all node_modules
	@.ci/install test browser jdk
	ctest --preset $(PRESET) --parallel $(JOBS)

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

.PHONY: clean
clean:
	rm -rf build
