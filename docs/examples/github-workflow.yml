on: [push, pull_request]
jobs:
  fairness:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # to upload the SARIF file
      actions: read # the upload needs this too, in a private repository
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: OWNER/fairpromote@COMMIT
        with:
          policies: policies/*.yaml
          reports: results.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('results.sarif') != '' }}
        with: {sarif_file: results.sarif, category: fairpromote}
