# Copy to .github/workflows/. It assumes that evalweir is among your devDependencies, that `npm run answers`
# writes your system's responses to eval/answers.jsonl, and that eval/evalweir.yaml names the metrics.
name: evaluate

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  evaluate:
    runs-on: ubuntu-latest
    env:
      GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - run: npm run answers

      - name: Restore the judge's replies
        uses: actions/cache/restore@v4
        with:
          path: .evalweir/store.sqlite*
          key: evalweir-judge-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: evalweir-judge-

      # Only main saves a baseline. Without one the job fails; push to main, or run its last job again.
      - name: Restore the baseline
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: baseline
          key: evalweir-baseline-${{ github.event.pull_request.base.sha }}
          restore-keys: evalweir-baseline-
          fail-on-cache-miss: true

      - name: Evaluate against the baseline
        if: github.event_name == 'pull_request'
        run: npx evalweir run eval/answers.jsonl --set gate.baseline=baseline --set outputs=markdown,junit --out result

      - name: Evaluate main
        if: github.event_name == 'push'
        run: |
          npx evalweir run eval/answers.jsonl --set outputs=markdown,junit --out result
          mkdir baseline && cp result/result.json baseline/

      - name: Save the baseline
        if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: baseline
          key: evalweir-baseline-${{ github.sha }}

      # Also after a failed gate, so that the next try pays only for the rows that changed.
      - name: Save the judge's replies
        if: always() && hashFiles('.evalweir/store.sqlite') != ''
        uses: actions/cache/save@v4
        with:
          path: .evalweir/store.sqlite*
          key: evalweir-judge-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Show the result
        if: always() && hashFiles('result/summary.md') != ''
        run: cat result/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: evaluation
          path: result
