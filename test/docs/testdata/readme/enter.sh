# shellcheck shell=bash disable=SC2089,SC2090 # The quotes in GOFLAGS are for Go.
# Go's build cache goes by path, so a copy of the project would be compiled afresh each time.
# "go run" builds in the project itself, and starts the program here, where it may write.
export COPY=$PWD
cp -R "$PROJECT/examples" .
GOFLAGS="$(go env GOFLAGS) '-exec=env -C $COPY'"
export GOFLAGS
cd "$PROJECT" || return
