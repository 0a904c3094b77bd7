# A tag such as v1.2.3 publishes an archive and a wheel for each platform. Run by hand, this only builds and tries them.
name: release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary needs the C library that it was built with or a later one, and the runner's own is recent.
          - { runner: ubuntu-24.04, container: "rust:1-bookworm" }
          - { runner: ubuntu-24.04-arm, container: "rust:1-bookworm" }
          - { runner: ubuntu-24.04, static: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, static: aarch64-unknown-linux-musl }
          - { runner: macos-15 }
          - { runner: macos-15-intel }
          - { runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    env:
      AWS_LC_SYS_PREBUILT_NASM: 1 # Windows has no NASM
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Link statically, to run on any Linux
        if: matrix.static
        env:
          TARGET: ${{ matrix.static }}
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq musl-tools
          rustup target add "$TARGET"
          printf '%s\n' "CARGO_BUILD_TARGET=$TARGET" TARGET_CC=musl-gcc >>"$GITHUB_ENV"
      - if: matrix.container
        run: |
          apt-get update -qq && apt-get install -y -qq pipx
          echo "$HOME/.local/bin" >>"$GITHUB_PATH"
      - run: pipx install 'maturin>=1.9,<2'
      - run: scripts/build-wheel "$(scripts/build-archive dist)"
      - run: tests/tools/try-install archive dist/*.tar.gz
      - run: tests/tools/try-install wheel dist/*.whl
      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: ls dist/willjoin-"${GITHUB_REF_NAME#v}"-*.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.static || matrix.runner }}
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- *.tar.gz *.whl > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
