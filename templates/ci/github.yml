# Written by `hippo hooks install --github`. It annotates a pull request that undoes an earlier fix.
name: hippo
on:
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # What pip installs hippo from. The repository variable HIPPO_SOURCE serves if this is empty.
      SOURCE: @SOURCE@
      HIPPO_SOURCE: ${{ vars.HIPPO_SOURCE }}
      BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
    steps:
      # A merge queue may squash the commits, and lose a Hippo-Ack with their messages.
      - name: Find the queued pull request's own commits
        id: queued
        if: github.event_name == 'merge_group'
        run: |
          entry=${GITHUB_REF##*/pr-}
          echo "ref=refs/pull/${entry%%-*}/head" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha || steps.queued.outputs.ref }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install hippo
        run: python -P -m pip install "${SOURCE:-${HIPPO_SOURCE:?set this variable to where pip can install hippo from}}"
      - name: Say what the change does to the brain
        run: hippo diff "$BASE..HEAD" --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check the change against the history
        run: hippo check --range "$BASE..HEAD" --format github
