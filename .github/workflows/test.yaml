# Runs what .ci/run does, less one test: CONTRIBUTING.md says what cannot run here.
name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    name: make ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with: {go-version-file: go.mod}
      - if: matrix.target == 'lint'
        uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with: {init-shell: none, generate-run-shell: false}
      - run: make ${{ matrix.target }}

  e2e:
    name: make e2e
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    # The tests need Debian, and root with the right to make namespaces. A container also keeps the runner's own
    # kubectl, helm and kustomize off PATH, where they would win over the pinned ones.
    container:
      image: buildpack-deps:bookworm
      options: --privileged --init
      # The node keeps its images under /tmp, and overlayfs cannot write to another overlayfs.
      volumes: [/tmp]
    env:
      PURLIN_CRDS: bin/crds
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends iproute2
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      # The checkout belongs to the runner's user, and the tests run as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with: {init-shell: none, generate-run-shell: false}
      - run: make crds
      # That test reads the schema of Liqo's Terraform provider, which is no file of its repository.
      - run: make e2e TEST_FLAGS='-skip TestLiqoModulesAgreeWithTheProviderSchema'
