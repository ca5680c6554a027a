- id: hippo
  name: hippo check
  description: Stops a commit that undoes an earlier fix, repeats a revert or damages the brain.
  entry: hippo hooks run
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: hippo-brain
  name: hippo check of brain files
  description: Only the rules that need no commit message, for teams with no commit-msg stage.
  entry: hippo check --staged --only secret --only lint
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
