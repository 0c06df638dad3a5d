# Builds a binary, a wheel and an addon for each platform, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2

  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux images, because what is built needs at least the builder's glibc.
        include:
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-node@v5
        with: { node-version: 20, package-manager-cache: false }
      - uses: actions/setup-python@v6
        with: { python-version: "3.11" }
      - name: Build the binary and the addon
        run: |
          cargo build --locked --release
          npm run prepare
          mkdir release
          binary=threadline
          [[ $PLATFORM != win32-* ]] || binary=threadline.exe
          tar -czf "release/threadline-$PLATFORM.tar.gz" LICENSE -C target/release "$binary"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with: { args: --release --out release --target-dir target/wheel, manylinux: "2_28" }
      - name: Run each of them
        run: |
          target/release/threadline history --demo
          node node-binding/dist/cli.js history --demo
          pip install release/*.whl
          python -m threadline history --demo
      - uses: actions/upload-artifact@v4
        with: { name: "release-${{ matrix.platform }}", path: release }
      - uses: actions/upload-artifact@v4
        with: { name: "addon-${{ matrix.platform }}", path: node-binding/dist/*.node }

  release:
    needs: [advisories, build]
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-node@v5
        with: { node-version: 20, package-manager-cache: false }
      - uses: actions/download-artifact@v5
        with: { pattern: release-*, merge-multiple: true, path: release }
      - uses: actions/download-artifact@v5
        with: { pattern: addon-*, merge-multiple: true, path: node-binding/dist }
      - name: Pack the sdist, and one npm package that holds every addon
        run: |
          pipx run maturin sdist --out release
          npm pack --pack-destination release
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md release/*
