name: Release

on:
  workflow_dispatch:
    inputs:
      version:
        description: The tag to make, such as v1.2.3
        required: true

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      VERSION: ${{ inputs.version }}
    steps:
      - uses: actions/checkout@v6
      # The script downloads the newest patch of Go.
      - name: Build and pin the archives
        run: action/release.sh "$VERSION" dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION" >>action/release.sha256
      # The pins are on the tag alone, so a branch of the Action never runs an older binary.
      - name: Tag them
        run: |
          git switch --detach
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $VERSION" action/release.sha256
          git tag "$VERSION"
          git push origin "refs/tags/$VERSION"
      - name: Publish them
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$VERSION" dist/* --verify-tag --generate-notes
