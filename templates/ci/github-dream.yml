# Written by `hippo schedule install --github`. Each night it mines lessons from new commits, tidies the notes, and opens
# a pull request with any changes. With the secret ANTHROPIC_API_KEY, a model also checks the notes against the day's work.
name: hippo dream
on:
  schedule:
    - cron: "30 3 * * *"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
concurrency: hippo-dream
jobs:
  dream:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    env:
      # What pip installs hippo from. The repository variable HIPPO_SOURCE serves if this is empty.
      SOURCE: @SOURCE@
      HIPPO_SOURCE: ${{ vars.HIPPO_SOURCE }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install hippo and, if there is a key, the model's program
        env:
          HAS_KEY: ${{ secrets.ANTHROPIC_API_KEY != '' }}
        run: |
          python -P -m pip install "${SOURCE:-${HIPPO_SOURCE:?set this variable to where pip can install hippo from}}"
          if [ "$HAS_KEY" = true ]; then
            npm install --global @anthropic-ai/claude-code
          fi
      - name: Fetch the team's runs
        id: fetch
        run: |
          git remote set-head origin "$(git branch --show-current)"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          hippo sync
      - name: Dream
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: hippo dream --no-lessons
      # After a failed dream too: its report, and what the other passes did, are worth having.
      - name: Push, and open or update the pull request
        if: ${{ !cancelled() && steps.fetch.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          hippo sync
          body="$RUNNER_TEMP/hippo-dream.md"
          hippo review --format markdown > "$body"
          number=$(gh pr list --head hippo-dream --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            [ -s "$body" ] || echo "No change is waiting." > "$body"
            gh pr edit "$number" --body-file "$body"
          elif [ -s "$body" ]; then
            gh pr create --head hippo-dream --title "Lessons and corrections for the notes" --body-file "$body"
          fi
