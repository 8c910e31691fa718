name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, name: everkeep-linux-x64 }
          - { os: ubuntu-24.04-arm, name: everkeep-linux-arm64 }
          - { os: macos-15, name: everkeep-macos-arm64 }
          - { os: windows-2025, name: everkeep-windows-x64.exe, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno task compile
      - run: mv dist/everkeep${{ matrix.suffix }} dist/${{ matrix.name }}
      - name: Try the binary
        run: deno run -A scripts/smoke.ts "$GITHUB_WORKSPACE/dist/${{ matrix.name }}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/${{ matrix.name }}

  publish:
    if: github.ref_type == 'tag'
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - run: npm pack --pack-destination release
      - run: gh release create "$GITHUB_REF_NAME" release/* --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
