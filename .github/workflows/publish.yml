name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    environment: pypi # must be set up as a trusted publisher of opencode-afk
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v6
      - run: uv build
      - name: The tag must match the version
        run: test -f "dist/opencode_afk-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/opencode_afk-* --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}
      - run: uv publish --trusted-publishing always
