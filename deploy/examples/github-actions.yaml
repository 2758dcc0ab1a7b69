# For a repository that keeps the team's SREAGENT_HOME in sreagent/, its cases in cases/ and a wheel in vendor/.
name: sreagent
on: [pull_request, workflow_dispatch]
permissions: {contents: read}
env:
  SREAGENT_HOME: ${{ github.workspace }}/sreagent
jobs:
  # A change to a skill, a threshold or the version must not break a case that cases/baseline.json has right.
  eval:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install vendor/sreagent-*.whl
      - run: sreagent eval cases --output-format markdown >>"$GITHUB_STEP_SUMMARY"
  after-deploy:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install vendor/sreagent-*.whl
      # Log in here, as an identity that is bound to the ClusterRole sreagent-reader.
      - run: ./after-deploy.sh --context staging -n shop
