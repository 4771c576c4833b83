# Lints and tests hostgate, and gates its sample plugin with the action that users get.
# It is named with ./ as in their workflow; actionlint refuses $/.
name: CI

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "23 5 * * 1"

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  FLAGS: --sample ${{ github.event_name == 'schedule' && '--host-version all=latest' || '' }}

jobs:
  checks:
    name: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Lint and test
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          pip install nox uv
          nox -s lint tests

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
          persist-credentials: false
      - id: hostgate
        uses: ./ci # zizmor: ignore[self-repository]
        with:
          step: build
          flags: ${{ env.FLAGS }}

  test:
    name: test (${{ matrix.host }})
    needs: build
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
          persist-credentials: false
      - uses: ./ci # zizmor: ignore[self-repository]
        with:
          step: test
          host: ${{ matrix.host }}
          flags: ${{ env.FLAGS }}

  gate:
    name: gate
    needs: [checks, build, test]
    if: always() # a required check that is skipped counts as passed
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./ci # zizmor: ignore[self-repository]
        with:
          step: report
          flags: ${{ env.FLAGS }} --require-go
      - name: Require the jobs before this one
        if: needs.checks.result != 'success' || needs.build.result != 'success' || needs.test.result != 'success'
        run: |
          echo "::error::A job before the gate failed or was cancelled. Run it again."
          exit 1
