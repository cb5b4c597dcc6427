#!/bin/sh
# Runs the pinned golangci-lint, after installing it under .tools/ (or $WARD_TOOLS) if it is missing.
# It is built from source, since it must be built with a Go release at least as new as go.mod's.
set -eu
cd "$(dirname "$0")/.."

version=2.16.0
prefix="${WARD_TOOLS:-$PWD/.tools}/golangci-lint-$version"

if [ ! -x "$prefix/bin/golangci-lint" ]; then
	GOBIN="$prefix/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi
exec "$prefix/bin/golangci-lint" "$@"
