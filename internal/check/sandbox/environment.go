package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/paths"
)

// Environment is a list of NAME=value entries, in which the last entry of a name applies.
type Environment []string

// Get returns the value of the variable name, or "".
func (e Environment) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// With returns a copy of e in which entries replace those of the same names.
func (e Environment) With(entries ...string) Environment {
	return append(slices.DeleteFunc(slices.Clone(e), func(existing string) bool {
		name, _, _ := strings.Cut(existing, "=")
		return slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	}), entries...)
}

// GetPath returns the value of the variable name if it is an absolute path, and otherwise fallback, in which "~/" is expanded.
func (e Environment) GetPath(name, fallback string) string {
	if value := e.Get(name); filepath.IsAbs(value) {
		return value
	}
	if rest, ok := strings.CutPrefix(fallback, "~/"); ok {
		return filepath.Join(e.getHome(), rest)
	}
	return fallback
}

func (e Environment) getHome() string {
	return cmp.Or(e.Get("HOME"), os.Getenv("HOME"), "/nonexistent")
}

func (e Environment) hasProgram(name string) bool {
	return slices.ContainsFunc(filepath.SplitList(e.Get("PATH")), func(dir string) bool { return paths.Exists(filepath.Join(dir, name)) })
}
