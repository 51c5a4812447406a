# Tests a tag, and publishes its archives as a GitHub release.
#
# To push the Function and the Configuration too, set the repository variable PURLIN_REGISTRY, such as
# ghcr.io/OWNER. Any registry but ghcr.io also needs the secrets REGISTRY_USERNAME and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+", "v[0-9]+.[0-9]+.[0-9]+-*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yaml
    permissions:
      contents: read

  release:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write # The release.
      packages: write # The packages, if the registry is ghcr.io.
    env:
      VERSION: ${{ github.ref_name }}
      REGISTRY: ${{ vars.PURLIN_REGISTRY }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false}
      # Nothing that another run has cached goes into a release.
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with: {go-version-file: go.mod, cache: false}
      - run: make dist

      - name: Push the packages
        if: env.REGISTRY != ''
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME || github.actor }}
          # GitHub's token goes to no registry but GitHub's.
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || startsWith(env.REGISTRY, 'ghcr.io/') && github.token || '' }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          make packages

      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$VERSION" dist/* --verify-tag --generate-notes --prerelease="$PRERELEASE"
