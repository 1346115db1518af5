# Save as .github/workflows/verify.yml. VERIJURY is where pip finds Verijury: a clone, a wheel or a git address.
name: Verify
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
  # The upload needs this in a private repository.
  actions: read
env:
  VERIJURY: ./tools/verijury
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # A C file can include any file, so no token is left on the disk.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # It has the earlier answers, and the prover that the first run installs.
      - uses: actions/cache@v5
        with:
          path: ~/.cache/verijury
          key: verijury-${{ github.sha }}
          restore-keys: verijury-
      - run: pip install "$VERIJURY"
      - run: >
          verijury verify src/*.c --function ring_push,ring_skip
          --sarif verijury.sarif --junit verijury.xml
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('verijury.sarif') != '' }}
        with:
          sarif_file: verijury.sarif
