#!/bin/sh
# Runs a generator, and fails if that changed any file. Uncommitted work does not count as a change.
set -eu
cd "$(dirname "$0")/.."

temp_dir=$(mktemp -d)
trap 'rm -rf "$temp_dir"' EXIT

hash_worktree() {
	GIT_INDEX_FILE="$temp_dir/index" git add --all
	GIT_INDEX_FILE="$temp_dir/index" git write-tree
}

before=$(hash_worktree)
"$@"
if ! git --no-pager diff --stat --exit-code "$before" "$(hash_worktree)"; then
	echo "These generated files were stale. They have been regenerated: commit them." >&2
	exit 1
fi
