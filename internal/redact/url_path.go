package redact

import "regexp"

var pathKeyPattern = regexp.MustCompile(`/[\w=+%~-]{20,}`)

// MaskURLPath replaces each path segment that is long enough to be a key. Hosted MCP servers accept keys in the path.
func MaskURLPath(path string) string { return pathKeyPattern.ReplaceAllString(path, "/(hidden)") }
