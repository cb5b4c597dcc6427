package textutil

import (
	"slices"
	"strings"
)

// ContainsAny reports whether text contains any of substrings.
func ContainsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// HasAnyPrefix reports whether text starts with any of prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
