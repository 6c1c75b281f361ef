# Everything is installed into .venv and built under build/. docs/contributing.md lists the targets.
PYTHON ?= python3
VENV ?= .venv
BUILD ?= build/release
TOPIC ?= elementwise
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= format einsum mtx tns table fib mapped assemble csv labels parquet
CLANG ?= clang++-19
CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

export PATH := $(abspath $(VENV))/bin:$(PATH)
python := $(VENV)/bin/python
comma := ,
cpp_sources = $(shell git ls-files -co --exclude-standard '*.h' '*.cpp' '*.cu' '*.cuh')
# Thrust's headers, on which the CUDA back end's logic is tested without a GPU or a toolkit.
thrust = FIBRIL_THRUST_DIR=$(abspath $(firstword $(shell find $(VENV)/lib -path '*/include/cccl')))
# Files are compiled in batches, so that the standard headers are parsed a few times only.
batched = -G Ninja -D$(thrust) -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=24 \
	-DFIBRIL_TESTS=ON
find_python = -DPython_EXECUTABLE=$(abspath $(python)) -Dnanobind_DIR=$$($(python) -m nanobind --cmake_dir)
# ThreadSanitizer cannot start where addresses are widely randomised. Containers may forbid this.
fixed_addresses = $(shell setarch -R true 2>/dev/null && echo setarch -R)

# $(call install,extras,CMake options): the package, from the one release build.
install = $(python) -m pip install -q --no-build-isolation -Cbuild-dir=$(BUILD) \
	$(addprefix -Ccmake.define.,$(2)) '.$(1)'

.PHONY: demo quick test test-python test-oldest test-hosts test-large test-windows test-free-threaded check-macos wheel cuda cuda-translated fuzz sanitize sanitize-threads coverage lint format docs bench clean

demo: $(VENV)/ready
	@echo "Building Fibril. The first time takes a few minutes."
	$(call install,,FIBRIL_TESTS=OFF)
	$(python) examples/demo.py

test: $(VENV)/ready
	$(call install,[test],FIBRIL_TESTS=ON $(thrust) $(OPTIONS))
	ctest --test-dir $(BUILD) --output-on-failure
	cmake --install $(BUILD) --prefix build/prefix >/dev/null
	cmake -S examples/cpp -B build/examples -G Ninja -DCMAKE_PREFIX_PATH=$(CURDIR)/build/prefix
	cmake --build build/examples
	ctest --test-dir build/examples --output-on-failure
	$(python) -m pytest -q
	$(python) tests/typing/user_script.py

# Every dependency that has a lower bound in pyproject.toml is installed at that version.
test-oldest:
	mkdir -p build
	sed -n '/^dependencies/,/^test = /p' pyproject.toml | grep -oE '[a-z0-9_]+(\[[a-z,]+\])?>=[0-9.]+' | \
		sed -E 's/\[.*\]//; s/>=(.*)/==\1.*/' | sort -u >build/oldest.txt
	PIP_CONSTRAINT=$(CURDIR)/build/oldest.txt $(MAKE) test-python VENV=build/oldest BUILD=build/oldest-build

test-python: $(VENV)/ready
	$(call install,[test],$(OPTIONS))
	$(python) -m pytest -q

quick: BUILD = build/quick
quick: $(VENV)/ready
	$(call install,[test],CMAKE_CXX_COMPILER_LAUNCHER=ccache $(OPTIONS))
	$(python) -m pytest -q -x tests/python/test_$(TOPIC).py

# JAX has a process of its own: XLA has crashed while compiling in one that also held Numba and PyTorch.
test-hosts: $(VENV)/ready
	$(call install,[test$(comma)torch$(comma)jax],FIBRIL_TESTS=OFF $(OPTIONS))
	$(python) -m pytest -q $(addprefix tests/python/test_,hosts.py docs.py \
		public_names.py::test_the_reference_pins_each_frameworks_functions)
	$(python) -m pytest -q tests/python/test_torch.py
	$(python) -m pytest -q tests/python/test_docstrings.py -k torch
	$(python) -m pytest -q tests/python/test_jax.py tests/python/test_jax_arrays.py
	$(python) -m pytest -q tests/python/test_docstrings.py -k jax

cuda: $(VENV)/ready
	cmake -S . -B build/cuda $(batched) -DFIBRIL_TESTS=OFF -DFIBRIL_CUDA=ON -DFIBRIL_GPU_CHECKS=ON \
		-DCMAKE_BUILD_TYPE=None -DCMAKE_CUDA_ARCHITECTURES=90 $(addprefix -D,$(OPTIONS))
	cmake --build build/cuda

# Runs nvcc's kernels without a GPU, given a translator of PTX that links in the place of libcudart.
cuda-translated: $(VENV)/ready
	$(python) -m pip install -q numpy pytest tqdm
	PTX_ON_CPU_CMAKE="-DCMAKE_CUDA_ARCHITECTURES=90 -DFIBRIL_PYTHON=ON $(find_python) \
		$(addprefix -D,$(OPTIONS))" $(PTX_ON_CPU) build/ptx --brief
	BUILD=build/ptx PATIENCE=10 ENTRIES=20000 scripts/gpu-check build python timing

# docs/platforms.md describes these four. Each installs its tools with apt-get and micromamba.
test-windows test-free-threaded: test-%: $(VENV)/ready
	$(call install,,)
	scripts/platforms $*

check-macos: $(VENV)/ready
	scripts/platforms macos
	scripts/platforms libcxx

wheel: $(VENV)/ready
	scripts/platforms wheel

sanitize: $(VENV)/ready sanitize-threads
	cmake -S . -B build/sanitize $(batched) -DFIBRIL_SANITIZE=ON -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_CXX_FLAGS='-Og -g1'
	cmake --build build/sanitize
	ctest --test-dir build/sanitize --output-on-failure

sanitize-threads: $(VENV)/ready
	cmake -S . -B build/sanitize-threads $(batched) -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_CXX_FLAGS='-fsanitize=thread -g1'
	cmake --build build/sanitize-threads --target pool_tests
	$(fixed_addresses) ctest --test-dir build/sanitize-threads --output-on-failure -R pool_tests

coverage: $(VENV)/ready
	$(python) -m pip install -q --no-build-isolation -Cbuild-dir=build/coverage -Ccmake.build-type=None \
		-Ccmake.args='$(subst $() ,;,$(filter -D%,$(batched)));-DCMAKE_CXX_FLAGS=-Og --coverage' \
		'.[test$(comma)coverage]'
	find build/coverage -name '*.gcda' -delete
	ctest --test-dir build/coverage --output-on-failure
	$(python) -m pytest -q --cov=fibril --cov-report=term-missing:skip-covered
	gcovr build/coverage -j $(JOBS) --filter 'src/|include/|python/' --merge-lines \
		--gcov-ignore-parse-errors all --txt

test-large: $(VENV)/ready
	$(call install,[test],FIBRIL_TESTS=OFF)
	$(python) -m pytest -q --durations=1 tests/large

fuzz: $(VENV)/ready
	$(call install,[fuzz],FIBRIL_TESTS=OFF)
	cmake -S . -B build/fuzz $(batched) -DFIBRIL_TESTS=OFF -DFIBRIL_FUZZ=ON -DFIBRIL_SANITIZE=ON \
		-DCMAKE_CXX_COMPILER=$(CLANG) -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS='-O1 -g1'
	cmake --build build/fuzz
	echo $(FUZZ_TARGETS) | xargs -P $(JOBS) -n 1 tests/fuzz/run $(FUZZ_SECONDS)

lint: $(VENV)/ready
	$(call install,[test$(comma)lint],)
	cp $(BUILD)/python/_core.pyi python/fibril/
	ruff check .
	ruff format --check .
	mypy
	pyright tests/typing
	@$(CLANG_FORMAT) --dry-run --Werror $(cpp_sources)
	cmake -S . -B build/lint $(batched) -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DFIBRIL_PYTHON=ON \
		$(find_python)
	{ find build/lint -name 'unity_*.cxx' -not -path '*nanobind*'; ls examples/cpp/*.cpp; } | \
		xargs -P $(JOBS) -n 1 $(CLANG_TIDY) --quiet --config-file=.clang-tidy -p build/lint \
		--extra-arg=-isystem/usr/include/eigen3

format:
	ruff check --fix-only -q .
	ruff format -q .
	@$(CLANG_FORMAT) -i $(cpp_sources)

bench: $(VENV)/ready
	$(call install,[test],)
	$(python) benchmarks/programs.py
	$(python) benchmarks/race.py
	$(python) benchmarks/everyday.py
	$(python) benchmarks/products.py
	$(python) benchmarks/masked.py
	$(python) benchmarks/neighbours.py
	$(python) benchmarks/training.py
	$(python) benchmarks/tables.py
	$(python) benchmarks/verbs.py
	$(python) benchmarks/groupby.py
	$(python) benchmarks/recipes.py
	$(python) benchmarks/sweep.py
	$(python) benchmarks/hosts.py
	cmake --install $(BUILD) --prefix build/prefix >/dev/null
	cmake -S benchmarks -B build/benchmarks -G Ninja -DCMAKE_PREFIX_PATH=$(CURDIR)/build/prefix
	cmake --build build/benchmarks --target race

docs: $(VENV)/ready
	$(call install,[docs],)
	NO_MKDOCS_2_WARNING=1 $(python) -m mkdocs build

clean:
	rm -rf build $(VENV)

$(VENV)/ready:
	test -x $(python) || $(PYTHON) -m venv $(VENV)
	$(python) -m pip install -q 'pip>=23.1' scikit-build-core nanobind ninja nvidia-cuda-cccl
	touch $@
