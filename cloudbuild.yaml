# Tests, builds and deploys to the project that it runs in. docs/deployment.md has the command.
steps:
  - id: test
    name: node:26
    script: |
      set -e
      npm ci
      npm run typecheck
      npm run lint
      npm test
      scripts/check-artifact.sh

  - id: tools
    name: condaforge/miniforge3
    waitFor: ["-"]
    script: |
      mamba create --yes --prefix /workspace/.cache/tools --channel conda-forge \
        micromamba nodejs=26 opentofu=1.11.5 google-cloud-sdk

  - id: check-infra
    name: condaforge/miniforge3
    waitFor: [tools]
    script: PATH=/workspace/.cache/tools/bin:$PATH scripts/check-infra.sh

  - id: deploy
    name: condaforge/miniforge3
    waitFor: [test, check-infra]
    env: [PROJECT=$PROJECT_ID]
    script: PATH=/workspace/.cache/tools/bin:$PATH scripts/deploy.sh "$PROJECT" --yes

timeout: 5400s
options:
  logging: CLOUD_LOGGING_ONLY
