name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  plugin:
    strategy:
      matrix:
        # Each builds for itself. The older Ubuntu keeps the needed glibc old.
        runner:
          - ubuntu-22.04
          - ubuntu-22.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.runner }}
    env:
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --release --locked --package flotilla
      - name: Pack
        run: |
          binary=target/release/pulumi-resource-flotilla${{ runner.os == 'Windows' && '.exe' || '' }}
          test "v$("$binary" --version | cut -d' ' -f2)" = "$GITHUB_REF_NAME"
          tools/package-plugin.sh "$binary" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*.tar.gz

  publish:
    needs: [check, plugin]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      FLOTILLA_DOWNLOAD_URL: github://api.github.com/${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: tools/go.mod
          cache-dependency-path: "**/go.sum"
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: make packages
      - run: cd dist && sha256sum pulumi-resource-*.tar.gz > "pulumi-resource-flotilla-$GITHUB_REF_NAME-checksums.txt"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --generate-notes
