# Vets each pull request, and shows what it would do in the run's summary.
#
# Set two repository variables: PURLIN_REPOSITORY, the OWNER/NAME of your copy of
# Purlin's source, and PURLIN_REF, the commit that your cluster runs.
name: review

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      # The merge commit is the new side, and its first parent the old one.
      - uses: actions/checkout@v4
        with: {path: new, fetch-depth: 2, persist-credentials: false}
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.PURLIN_REPOSITORY }}
          ref: ${{ vars.PURLIN_REF }}
          path: purlin
          persist-credentials: false
      - uses: actions/setup-go@v5
        with: {go-version-file: purlin/go.mod, cache-dependency-path: purlin/go.sum}
      - name: Build Purlin
        run: make -C purlin build && echo "$PWD/purlin/bin" >> "$GITHUB_PATH"

      - name: Build the overlays
        run: |
          git -C new worktree add ../old HEAD^
          shopt -s nullglob
          for side in old new; do
            mkdir -p "claims/$side"
            for overlay in "$side"/apps/*/{dev,staging,prod}/kustomization.yaml; do
              overlay=$(dirname "$overlay")
              kustomize build "$overlay" > "claims/$side/${overlay//\//-}.yaml"
            done
          done
      # Diff is the gate. It refuses what vet does, but for a breach of policy that the cluster tolerates.
      - name: Vet
        continue-on-error: true
        run: purlin vet claims/new --catalog new/catalog
      - name: Diff
        env:
          # A reviewer lets a destroy through with this label.
          FAIL_ON: ${{ contains(github.event.pull_request.labels.*.name, 'destroy') && 'refuse' || 'refuse,destroy' }}
        run: |
          purlin diff claims/old claims/new --old-catalog old/catalog --catalog new/catalog \
            --fail-on "$FAIL_ON" -o markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - if: vars.PLAN_ROLE_ARN != ''
        uses: actions/upload-artifact@v4
        with:
          name: review
          retention-days: 1
          path: |
            purlin/bin/purlin
            claims/new
            new/catalog

  # Optional: set PLAN_ROLE_ARN, PLAN_REGION and PLAN_CLUSTER to a role that can
  # only read, and the EKS cluster in which it may get Secrets. A plan reads state,
  # which holds passwords, so give the environment `plan` required reviewers.
  plan:
    needs: diff
    if: vars.PLAN_ROLE_ARN != '' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    environment: plan
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: {name: review}
      - uses: opentofu/setup-opentofu@v1
        with: {tofu_wrapper: false}
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ vars.PLAN_REGION }}
      - name: Plan
        env:
          CLUSTER: ${{ vars.PLAN_CLUSTER }}
        run: |
          aws eks update-kubeconfig --name "$CLUSTER"
          chmod +x purlin/bin/purlin
          purlin/bin/purlin plan claims/new --catalog new/catalog --state live -o markdown |
            tee -a "$GITHUB_STEP_SUMMARY"
