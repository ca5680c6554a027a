# Written by `hippo hooks install --gitlab`. It annotates a merge request that undoes an earlier fix.
hippo:
  image: python:3.12
  # Every pipeline has this stage, and GitLab starts none for it alone. So the job joins the project's own
  # pipelines, and never makes one that would be required in their place.
  stage: .post
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH
  variables:
    GIT_DEPTH: "0"
    # What pip installs hippo from. The CI/CD variable HIPPO_SOURCE serves if this is empty.
    SOURCE: @SOURCE@
  # The project's defaults for these were written for another image.
  before_script: []
  after_script: []
  services: []
  cache: []
  script:
    - |
      target=${HIPPO_TARGET_BRANCH:-$CI_DEFAULT_BRANCH}
      if [ -n "$CI_MERGE_REQUEST_IID" ]; then
        base=${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD}
        # In a merged-results pipeline or a merge train, HEAD has other people's commits too.
        if [ -n "$CI_MERGE_REQUEST_SOURCE_BRANCH_SHA" ]; then
          git cat-file -e "$CI_MERGE_REQUEST_SOURCE_BRANCH_SHA" || git fetch -q origin "$CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"
          git checkout -q --detach "$CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"
        fi
      elif [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ] || [ "$CI_COMMIT_BRANCH" = "$target" ] || [ "$CI_COMMIT_REF_PROTECTED" = true ]; then
        echo "Changes are checked before they reach $CI_COMMIT_BRANCH. GitLab compares their reports with this empty one."
        echo "[]" > gl-code-quality-report.json
        exit 0
      else
        git fetch -q origin "refs/heads/$target"
        base=$(git rev-parse FETCH_HEAD)
      fi
    - python -P -m pip install "${SOURCE:-${HIPPO_SOURCE:?set this variable to where pip can install hippo from}}"
    # GitLab has no job summary, so this opens the job's own output.
    - hippo diff "$base..HEAD"
    - hippo check --range "$base..HEAD" --format gitlab > gl-code-quality-report.json || true
    - hippo check --range "$base..HEAD"
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
