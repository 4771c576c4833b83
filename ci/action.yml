name: hostgate
description: One job of a release gate. It installs the hostgate that this file came with.

inputs:
  step:
    description: build (once), test (once for each host) or report (once, last).
    required: true
  host:
    description: For test, one of the hosts that build put out.
    default: ""
  flags:
    description: Flags of `hostgate release-check`, split at white space. They must be the same in every job.
    default: ""
  tag:
    description: For report, the tag being released. It requires GO and this version, and uploads hostgate-release.
    default: ""

outputs:
  hosts:
    description: After build, the hosts as a JSON list, for a job matrix.
    value: ${{ steps.plan.outputs.hosts }}
  decision:
    description: After report, GO, PARTIAL or NO-GO.
    value: ${{ steps.report.outputs.decision }}

runs:
  using: composite
  steps:
    - name: Check the inputs
      shell: bash
      env:
        STEP: ${{ inputs.step }}
        HOST: ${{ inputs.host }}
      run: |
        case "$STEP:$HOST" in
          build: | test:?* | report:) ;;
          *) echo "::error::Set step to build, test or report, and set host for test alone."; exit 2 ;;
        esac

    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.11"
        update-environment: false

    - id: install
      name: Install hostgate
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/hostgate/venv"
        "$RUNNER_TEMP/hostgate/venv/bin/pip" install --quiet "$GITHUB_ACTION_PATH/.."

    - id: plan
      name: Plan
      if: inputs.step != 'report'
      shell: bash
      env:
        FLAGS: ${{ inputs.flags }}
      run: |
        read -ra flags <<< "${FLAGS//$'\n'/ }"
        "$RUNNER_TEMP/hostgate/venv/bin/hostgate" plan --json --github "${flags[@]}"

    # The build restores no cache, so nothing that an earlier run left can get into the bytes that ship.
    - name: Build
      if: inputs.step == 'build'
      shell: bash
      env:
        FLAGS: ${{ inputs.flags }}
      run: |
        read -ra flags <<< "${FLAGS//$'\n'/ }"
        "$RUNNER_TEMP/hostgate/venv/bin/hostgate" build --out "$RUNNER_TEMP/hostgate/build" "${flags[@]}"

    - if: ${{ !cancelled() && inputs.step == 'build' && steps.plan.outcome == 'success' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: hostgate-build
        path: ${{ runner.temp }}/hostgate/build
        if-no-files-found: error
        overwrite: true

    - if: inputs.step != 'build'
      continue-on-error: true # hostgate says what is missing, and the report is still written
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: hostgate-build
        path: ${{ runner.temp }}/hostgate/build

    - if: inputs.step == 'test'
      uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.plan.outputs.cache }}
        key: hostgate-${{ runner.os }}-${{ runner.arch }}-${{ inputs.host }}-${{ steps.plan.outputs.cache-key }}

    - name: Allow network namespaces
      if: inputs.step == 'test' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      continue-on-error: true # without them hostgate uses its refusing proxy, and the report says so
      shell: bash
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

    - name: Test
      if: inputs.step == 'test'
      shell: bash
      env:
        FLAGS: ${{ inputs.flags }}
        HOST: ${{ inputs.host }}
      run: |
        read -ra flags <<< "${FLAGS//$'\n'/ }"
        work="$RUNNER_TEMP/hostgate"
        "$work/venv/bin/hostgate" stage all --host "$HOST" --built "$work/build" --out "$work/shards/$HOST" "${flags[@]}"

    # Each artifact holds a folder named after its host. Downloaded alone, it would get no folder of its own.
    - if: ${{ !cancelled() && inputs.step == 'test' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: hostgate-shard-${{ inputs.host }}
        path: ${{ runner.temp }}/hostgate/shards
        if-no-files-found: error
        overwrite: true

    - if: inputs.step == 'report'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: hostgate-shard-*
        merge-multiple: true
        path: ${{ runner.temp }}/hostgate/shards

    - id: report
      name: Decide
      if: inputs.step == 'report'
      shell: bash
      env:
        FLAGS: ${{ inputs.flags }}
        TAG: ${{ inputs.tag }}
      run: |
        read -ra flags <<< "${FLAGS//$'\n'/ }"
        work="$RUNNER_TEMP/hostgate"
        shopt -s nullglob
        for shard in "$work/build" "$work"/shards/*; do
          flags+=(--shard "$shard")
        done
        if [ -n "$TAG" ]; then
          flags+=(--require-go --tag "$TAG" --ship "$work/release")
        fi
        "$work/venv/bin/hostgate" report --github --ref HEAD --out "$work/report" "${flags[@]}"

    - if: inputs.step == 'report' && inputs.tag != ''
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: hostgate-release
        path: ${{ runner.temp }}/hostgate/release
        if-no-files-found: error
        overwrite: true

    - if: ${{ !cancelled() && inputs.step == 'report' }}
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: hostgate-report
        path: ${{ runner.temp }}/hostgate/report
        overwrite: true
