// Package files classifies a project's files by path, and edits by their effect.
package files

import (
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/shell"
)

// Role is how much a change to a file matters to a check.
type Role int

// The roles, from least to most.
const (
	// Inert files are documents, data and scratch files.
	Inert Role = iota
	// Setting files configure, style or illustrate a program. Changing one is work, but does not outdate a check.
	Setting
	// Test files hold tests.
	Test
	// Source files hold the program.
	Source
)

var (
	codeExtensions = shell.NewSet(`.go .py .pyx .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .java .kt .kts .scala .groovy .rb .erb .rake
		.c .h .cc .cpp .cxx .hpp .cu .m .mm .swift .cs .fs .php .pl .pm .lua .sh .bash .zsh .ps1 .sql .r .jl .ex .exs .erl .hs .ml
		.clj .dart .zig .nim .f .f90 .s .asm .sol .proto .tf .ipynb`)
	settingFileTypes = shell.NewSet(`.json .yaml .yml .toml .ini .cfg .conf .xml .gradle .mod .cmake .mk .css .scss .less .html .j2 .tmpl
		makefile dockerfile justfile gemfile rakefile cmakelists.txt`)
	generatedDirectories = shell.NewSet(`node_modules __pycache__ .cache .pytest_cache .mypy_cache .ruff_cache .tox .venv venv .next .nuxt .turbo .gradle .npm
		dist build _build target coverage htmlcov tmp .tmp temp scratch`)
	testDirectories      = shell.NewSet("test tests testing __tests__ spec specs e2e")
	exampleDirectories   = shell.NewSet("doc docs examples samples")
	temporaryDirectories = []string{"/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "/private/var/folders/", "/dev/"}
)

// ClassifyPath returns the Role of name, which must be relative to the workspace if it is inside it.
func ClassifyPath(name string) Role {
	directory, base := path.Split(strings.ToLower(name))
	switch ext := path.Ext(base); {
	case IsTemporary(name), strings.Contains(base, ".example."), strings.Contains(base, ".sample."):
		return Inert
	case codeExtensions[ext] && (hasTestName(path.Base(name)) || testDirectories.ContainsAny(strings.Split(directory, "/"))):
		return Test
	case codeExtensions[ext] && !exampleDirectories.ContainsAny(strings.Split(directory, "/")) && !strings.HasPrefix(directory, "example/"):
		return Source
	case codeExtensions[ext] || settingFileTypes[ext] || settingFileTypes[base]:
		return Setting
	}
	return Inert
}

func hasTestName(base string) bool {
	stem := strings.TrimSuffix(base, path.Ext(base))
	return strings.HasPrefix(stem, "test_") || stem == "test" || stem == "tests" ||
		slices.ContainsFunc([]string{"_test", ".test", "-test", "_spec", ".spec", "Test", "Tests"}, func(suffix string) bool { return strings.HasSuffix(stem, suffix) })
}

// IsTemporary reports whether name is in a system temporary directory.
func IsTemporary(name string) bool {
	return slices.ContainsFunc(temporaryDirectories, func(directory string) bool { return strings.HasPrefix(name+"/", directory) })
}

// IsDisposable reports whether name is temporary, or in a directory that tools regenerate.
func IsDisposable(name string) bool {
	return IsTemporary(name) || generatedDirectories.ContainsAny(strings.Split(name, "/"))
}

// MakeRelative returns name relative to root if it is inside root, and otherwise only cleans it.
func MakeRelative(root, name string) string {
	if name = path.Clean(name); name == root {
		return "."
	}
	if root == "" || root == "/" {
		return name
	}
	return strings.TrimPrefix(name, root+"/")
}
