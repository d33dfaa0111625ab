# A short front for CMake. `make` alone builds; the other targets install what they need first.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

PREFIX ?= /usr/local
# The families whose command names go into $(PREFIX)/bin. `sluice env` leads to all of them anyway.
NAMES ?= lsf torque

# Debian's own Python is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3

BUILD_PACKAGES = gcc libc6-dev cmake pkgconf protobuf-c-compiler libprotobuf-c-dev libevent-dev \
	libsqlite3-dev libssl-dev libjansson-dev libxxhash-dev uthash-dev zlib1g-dev libpq-dev \
	libhwloc-dev libpam0g-dev libcurl4-openssl-dev libyaml-dev libjs-dygraphs
TEST_PACKAGES = libcmocka-dev python3-pytest python3-pytest-xdist postgresql-15 iproute2 \
	openmpi-bin libopenmpi-dev tcsh python3-yaml openssl tzdata curl
KUBE_PACKAGES = python3-torch libwrap0 openssh-client
CLIENT_PACKAGES = r-cran-batchtools python3-torch
WEB_PACKAGES = chromium chromium-driver python3-selenium
LINT_PACKAGES = clang-format clang-tidy shellcheck flake8 mypy libslurm-dev
INSTALL_PACKAGES = python3
DEB_PACKAGES = dpkg-dev binutils
INSTALL_TEST_PACKAGES = logrotate man-db mandoc systemd systemd-container zsh
BENCH_PACKAGES = python3 slurm-wlm libslurm-dev munge iproute2 util-linux linux-perf

.PHONY: all build-packages test-packages testable demo test test-slow test-sanitized \
	test-clients test-keys test-kube test-web test-containers ci-packages lint-ready lint format \
	bench bench-scale bench-cluster bench-polling bench-submitting bench-listing bench-whatif \
	bench-kube bench-kube-jobs bench-forwarding bench-flooding clean manuals install uninstall deb \
	test-install test-faults test-builds test-fuzz fuzz

CONFIGURE = cmake -S . -B $(BUILD) $(CMAKE_FLAGS) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF >/dev/null

# Huge pages save the compiler time on a virtual machine.
COMPILE = MAKEFLAGS= GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
	cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory

all:
	@$(CONFIGURE)
	@$(COMPILE)

build-packages:
	@scripts/install-packages $(BUILD_PACKAGES)

test-packages:
	@scripts/install-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)

# The packages come first, since CMake leaves out the tests without them.
testable: test-packages
	@$(MAKE) --no-print-directory all

demo: build-packages
	@$(MAKE) --no-print-directory all
	@examples/demo/play $(BUILD)

# It builds the programs too, but not the unit tests.
manuals: build-packages
	@scripts/install-packages $(INSTALL_PACKAGES)
	@$(CONFIGURE)
	@$(COMPILE) manuals

# Some shells leave the tilde of PREFIX=~/.local as it is.
path = "$(patsubst ~/%,$(HOME)/%,$(1))"

install: manuals
	@DESTDIR=$(call path,$(DESTDIR)) packaging/install $(BUILD) $(call path,$(PREFIX)) sluice $(NAMES)

uninstall:
	@DESTDIR=$(call path,$(DESTDIR)) packaging/uninstall $(call path,$(PREFIX))

DEB_FOLDER ?= $(BUILD)/packages

deb: manuals
	@scripts/install-packages $(DEB_PACKAGES)
	@packaging/debian/build $(BUILD) "$(DEB_FOLDER)"

# The system tests mostly wait for jobs, so more of them run at once than there are processors.
PYTEST = SLUICE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q -ra -n 8

test: testable
	cd $(BUILD) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)
	$(PYTEST) tests/system -m "not slow"

test-slow: testable
	$(PYTEST) tests/system -m slow

test-faults: testable
	$(PYTEST) -n 2 tests/faults

# One worker, since the tests share one installation of each kind.
test-install: test-packages manuals
	@scripts/install-packages $(DEB_PACKAGES) $(INSTALL_TEST_PACKAGES)
	$(PYTEST) -n 0 tests/install

# Each test builds the project afresh, which CI has no time for.
test-builds: test-packages
	@scripts/install-packages cpio git rpm
	$(PYTEST) -n 0 tests/builds

test-fuzz: test-packages
	scripts/fuzz check

fuzz: test-packages
	scripts/fuzz run

# Real frameworks take long to start, and reach no code of ours that the other tests do not.
test-sanitized:
	@$(MAKE) --no-print-directory test test-kube BUILD=$(BUILD)/sanitized \
		CMAKE_FLAGS=-DSLUICE_SANITIZE=ON PYTEST_KUBE='-k "not test_real_jobs"'

test-clients: testable
	@scripts/install-packages $(CLIENT_PACKAGES)
	@scripts/install-clients $(BUILD)/clients
	$(PYTEST) tests/clients

# Kubernetes is the same for every kind of build, so its folder does not follow BUILD.
KUBERNETES = build/kubernetes

# Each worker runs a control plane of its own, which takes 400 MB.
KUBE_WORKERS ?= 3

test-kube: testable
	@scripts/install-packages $(KUBE_PACKAGES)
	@scripts/unpack-package openssh-server build/sshd
	@scripts/install-kubernetes $(KUBERNETES)
	$(PYTEST) -n $(KUBE_WORKERS) $(PYTEST_KUBE) tests/kube

test-web: testable
	@scripts/install-packages $(WEB_PACKAGES)
	@scripts/unpack-package prometheus build/prometheus
	$(PYTEST) -n 3 tests/web

# Like Kubernetes, Apptainer does not follow BUILD.
test-containers: testable
	@scripts/install-apptainer build
	$(PYTEST) -n 4 tests/containers

# All that the other suites and the linters would install, so that CI can do it during the build.
ci-packages:
	@scripts/install-packages $(KUBE_PACKAGES) $(CLIENT_PACKAGES) $(WEB_PACKAGES) $(LINT_PACKAGES) \
		$(DEB_PACKAGES) $(INSTALL_TEST_PACKAGES)
	@scripts/install-clients $(BUILD)/clients
	@scripts/install-kubernetes $(KUBERNETES)
	@scripts/install-apptainer build

test-keys: testable
	$(PYTHON) scripts/check_keys.py $(BUILD)

lint-ready: testable
	@scripts/install-packages $(LINT_PACKAGES)
	@command -v npm >/dev/null || scripts/install-packages npm
	@$(COMPILE) bench-tools

lint: lint-ready
	scripts/lint $(BUILD)

format:
	find src tests bench -name '*.[ch]' -exec clang-format -i {} +

bench: build-packages
	@scripts/install-packages $(BENCH_PACKAGES)
	@$(MAKE) --no-print-directory all
	@$(COMPILE) bench-tools
	$(PYTHON) bench/measure.py --build $(BUILD) $(BENCH_FLAGS)

# Both run, whichever misses a target.
bench-scale: build-packages
	@$(MAKE) --no-print-directory all
	@$(COMPILE) bench-scale
	@$(BUILD)/bench-scale $(SCALE_FLAGS); status=$$?; \
		$(PYTHON) bench/scale_replay.py --build $(BUILD) && exit $$status

bench-cluster: testable
	@$(COMPILE) bench-crowd
	$(PYTHON) bench/cluster.py --build $(BUILD) $(CLUSTER_FLAGS)

bench-polling: build-packages
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/polling.py --build $(BUILD) $(POLLING_FLAGS)

bench-flooding: build-packages
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/flooding.py --build $(BUILD)

bench-listing: build-packages
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/listing.py --build $(BUILD)

bench-submitting: build-packages
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/submitting.py --build $(BUILD)

bench-forwarding: build-packages
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/forwarding.py --build $(BUILD)

bench-whatif: build-packages
	@$(MAKE) --no-print-directory all
	$(PYTHON) bench/whatif.py --build $(BUILD) $(WHATIF_FLAGS)

bench-kube: testable
	@scripts/install-kubernetes $(KUBERNETES)
	$(PYTHON) bench/kube.py --build $(BUILD) $(KUBE_FLAGS)

bench-kube-jobs: testable
	@scripts/install-kubernetes $(KUBERNETES)
	$(PYTHON) bench/kube_jobs.py --build $(BUILD) $(KUBE_FLAGS)

clean:
	@if [ -x $(BUILD)/bin/sluice ] && [ -d $(BUILD)/demo/home ]; then \
		SLUICE_HOME=$(BUILD)/demo/home $(BUILD)/bin/sluice down --kill; fi
	rm -rf $(BUILD)
