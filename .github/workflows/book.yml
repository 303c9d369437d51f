name: Book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      ROUGHLIB_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Keep the data sets between runs
        uses: actions/cache@v6
        with:
          path: ~/.cache/roughlib
          # A cache is never updated, so a fixed key would keep a download that failed out of it.
          key: data-${{ hashFiles('roughlib/data/sources.py') }}-${{ github.run_id }}
          restore-keys: data-${{ hashFiles('roughlib/data/sources.py') }}-
      - name: Test, build and verify
        run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
