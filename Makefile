# Everything is installed into .venv and built under build/. docs/contributing.md lists the targets.
PYTHON ?= python3
CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

export PATH := $(CURDIR)/.venv/bin:$(PATH)
python := .venv/bin/python
comma := ,
cpp_sources = $(shell git ls-files -co --exclude-standard '*.h' '*.cpp' '*.cu' '*.cuh')
# Files are compiled in batches, so that the standard headers are parsed a few times only.
batched := -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=24 -DFIBRIL_TESTS=ON

# $(call install,extras,CMake options): the package, from the one release build.
install = $(python) -m pip install -q --no-build-isolation -Cbuild-dir=build/release \
	$(addprefix -Ccmake.define.,$(2)) '.$(1)'

.PHONY: demo test sanitize lint format bench clean

demo: .venv/ready
	@echo "Building Fibril. The first time takes a few minutes."
	$(call install,,FIBRIL_TESTS=OFF)
	$(python) examples/demo.py

test: .venv/ready
	$(call install,[test],FIBRIL_TESTS=ON $(OPTIONS))
	ctest --test-dir build/release --output-on-failure
	cmake --install build/release --prefix build/prefix >/dev/null
	cmake -S examples/cpp -B build/examples -G Ninja -DCMAKE_PREFIX_PATH=$(CURDIR)/build/prefix
	cmake --build build/examples
	ctest --test-dir build/examples --output-on-failure
	$(python) -m pytest -q

sanitize: .venv/ready
	cmake -S . -B build/sanitize $(batched) -DFIBRIL_SANITIZE=ON -DCMAKE_BUILD_TYPE=None \
		-DCMAKE_CXX_FLAGS='-Og -g1'
	cmake --build build/sanitize
	ctest --test-dir build/sanitize --output-on-failure

lint: .venv/ready
	$(call install,[test$(comma)lint],)
	cp build/release/python/_core.pyi python/fibril/
	ruff check .
	ruff format --check .
	mypy
	@$(CLANG_FORMAT) --dry-run --Werror $(cpp_sources)
	cmake -S . -B build/lint $(batched) -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DFIBRIL_PYTHON=ON \
		-DPython_EXECUTABLE=$(CURDIR)/$(python) -Dnanobind_DIR=$$($(python) -m nanobind --cmake_dir)
	{ find build/lint -name 'unity_*.cxx' -not -path '*nanobind*'; ls examples/cpp/*.cpp; } | \
		xargs -P $(JOBS) -n 1 $(CLANG_TIDY) --quiet --config-file=.clang-tidy -p build/lint

format:
	ruff check --fix-only -q .
	ruff format -q .
	@$(CLANG_FORMAT) -i $(cpp_sources)

bench: .venv/ready
	$(call install,[plot$(comma)scipy],)
	$(python) benchmarks/race.py
	$(python) benchmarks/sweep.py

clean:
	rm -rf build .venv

.venv/ready:
	$(PYTHON) -m venv .venv
	$(python) -m pip install -q 'pip>=23.1' scikit-build-core nanobind ninja
	touch $@
