PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# One more than a small machine's cores, since tests often wait for a service.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist worksteal

# Tests start many processes, which would each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve test test-quick test-gpu-shapes test-intel test-postgres test-cluster lint lint-js client-js bench bench-cluster check-wheel device minio

serve: device
	exec $(BIN)/blitd serve $(ARGS)

test: device
	$(PYTEST) $(ARGS)

test-quick: device
	$(PYTEST) --quick $(ARGS)

test-gpu-shapes: device
	BLITD_WORK_SHAPE=gpu $(PYTEST) -m kernels $(ARGS)

# A second compiler and driver. Without PoCL's devices, a failure cannot fall back on them.
INTEL ?= $(CURDIR)/.venv/intel
test-intel: $(INSTALLED) $(INTEL)/etc/OpenCL/vendors
	OCL_ICD_VENDORS=$(INTEL)/etc/OpenCL/vendors LD_LIBRARY_PATH=$(INTEL)/lib POCL_DEVICES=none \
	    $(PYTEST) -m kernels $(ARGS)

$(INTEL)/etc/OpenCL/vendors: | $(INSTALLED)
	micromamba create --yes --quiet --prefix $(INTEL) --channel conda-forge intel-opencl-rt

# The S3 server of the tests of stores, which are skipped without it.
minio: .venv/minio/bin/minio

.venv/minio/bin/minio: | $(INSTALLED)
	micromamba create --yes --quiet --prefix $(CURDIR)/.venv/minio --channel conda-forge minio-server

# These three need Debian's postgresql, whose pg_virtualenv runs a server for one command.
test-postgres: device
	BLITD_TEST_POSTGRES=1 pg_virtualenv -t -o max_connections=400 \
	    $(PYTEST) -m 'not sqlite and not browser and not javascript' $(ARGS)

test-cluster: device
	tests/support/isolated $(BIN)/pytest tests/cluster/test_cluster.py $(ARGS)

bench-cluster: device
	tests/support/isolated $(BIN)/python -m benchmarks.cluster

bench: device
	$(BIN)/python -m benchmarks $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# These two need npm. The client's types are generated from the OpenAPI document by each build.
lint-js: $(INSTALLED) client-js/node_modules
	cd client-js && npm run --silent check

client-js: $(INSTALLED) client-js/node_modules
	mkdir -p dist
	cd client-js && npm pack --silent --pack-destination ../dist

client-js/node_modules: client-js/package.json
	cd client-js && npm install --silent --no-audit --ignore-scripts
	touch $@

check-wheel: device
	$(BIN)/python -m tests.installed_wheel

# The PoCL wheel does not run on every CPU; Debian's build fills the gap.
POCL := apt-get install -y pocl-opencl-icd binutils
device: $(INSTALLED)
	@$(BIN)/blitd doctor >/dev/null || { \
	    sudo=$$([ "$$(id -u)" = 0 ] || echo sudo -n); \
	    $$sudo apt-get update -q && $$sudo $(POCL) && $(BIN)/blitd doctor; \
	} || { echo "No OpenCL device works. Try: sudo $(POCL)"; exit 1; }

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "blitd needs Python 3.11 or newer")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
