name: Stand-in for actions/checkout
description: Fetches the event's one commit with the token, and stores no credentials.
inputs:
  persist-credentials: {description: Must be false., default: "true"}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PERSIST: ${{ inputs.persist-credentials }}
        TOKEN: ${{ github.token }}
      run: |
        test "$PERSIST" = false
        git init -q -b unborn
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        git -c "http.extraheader=Authorization: Basic $(printf x-access-token:%s "$TOKEN" | base64)" \
          fetch -q --depth=1 origin "$GITHUB_SHA:refs/remotes/fetched"
        git checkout -q --detach "$GITHUB_SHA"
