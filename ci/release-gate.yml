# Gates pull requests and releases with hostgate. Make "gate" the one required check.
# It runs the hostgate in .github/hostgate: git submodule add URL .github/hostgate
# A submodule's action exists only after the checkout, so it is named with ./ and not with $/.
name: Release gate

on:
  pull_request:
  merge_group:
  push:
    tags: ["v[0-9]*"]
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  # Every job must get the same flags, or the shards will not add up.
  FLAGS: >-
    ${{ github.ref_type != 'tag' && '--unreleased' || '' }}
    ${{ github.event_name == 'schedule' && '--host-version all=latest' || '' }}

jobs:
  build:
    name: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      hosts: ${{ steps.hostgate.outputs.hosts }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # all history and tags, to find the previous release
          submodules: true
          persist-credentials: false
      - name: Look for hostgate
        run: |
          if [ ! -f .github/hostgate/ci/action.yml ]; then
            echo "::error::hostgate is not in .github/hostgate. Add it: git submodule add URL .github/hostgate"
            exit 1
          fi
      - id: hostgate
        uses: ./.github/hostgate/ci # zizmor: ignore[self-repository]
        with:
          step: build
          flags: ${{ env.FLAGS }}

  test:
    name: test (${{ matrix.host }})
    needs: build
    # One package that does not build must not keep the other hosts from being tested.
    if: ${{ !cancelled() && needs.build.outputs.hosts != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        host: ${{ fromJSON(needs.build.outputs.hosts) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - uses: ./.github/hostgate/ci # zizmor: ignore[self-repository]
        with:
          step: test
          host: ${{ matrix.host }}
          flags: ${{ env.FLAGS }}

  gate:
    name: gate
    needs: [build, test]
    if: always() # a required check that is skipped counts as passed
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          submodules: true
          persist-credentials: false
      - uses: ./.github/hostgate/ci # zizmor: ignore[self-repository]
        with:
          step: report
          flags: ${{ env.FLAGS }}
          tag: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
      - name: Require the jobs before this one
        if: needs.build.result != 'success' || needs.test.result != 'success'
        run: |
          echo "::error::A job before the gate failed or was cancelled. Run it again."
          exit 1

  publish:
    name: publish
    needs: gate
    if: github.event_name == 'push' && github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to create the release; this job checks out and builds nothing
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: hostgate-release
          path: release
      - name: Publish the bytes that were tested
        working-directory: release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          TAG: ${{ github.ref_name }}
        run: |
          sha256sum --check --strict SHA256SUMS
          gh release create "$TAG" --verify-tag --generate-notes ./*
