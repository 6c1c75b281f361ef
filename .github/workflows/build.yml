name: Test and build wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    env:
      CMAKE_GENERATOR: Ninja
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"

      - name: Install MinGW
        id: mingw
        if: runner.os == 'Windows'
        uses: msys2/setup-msys2@v2
        with:
          msystem: ucrt64
          pacboy: gcc:p zlib:p
      - name: Choose MinGW
        if: runner.os == 'Windows'
        shell: bash
        env:
          MSYS2: ${{ steps.mingw.outputs.msys2-location }}
        run: |
          prefix=$(cygpath -m "$MSYS2")/ucrt64
          echo "$prefix/bin" >> "$GITHUB_PATH"
          {
            echo "CC=$prefix/bin/gcc.exe"
            echo "CXX=$prefix/bin/g++.exe"
            echo "CMAKE_PREFIX_PATH=$prefix"
            echo "CMAKE_ARGS=-DZLIB_USE_STATIC_LIBS=ON"
          } >> "$GITHUB_ENV"

      - name: Run the C++ tests
        shell: bash
        run: |
          python -m pip install ninja cibuildwheel
          cmake --preset tests
          cmake --build --preset tests
          ctest --preset tests

      - name: Build and test the wheels
        run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: dist/*.whl
