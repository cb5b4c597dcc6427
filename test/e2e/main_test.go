//go:build e2e

// Package e2e tests bin/ward against real agents, which talk to a scripted model. Run it with `make e2e`.
// The files named env* are the harness, and the others are tests.
package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

var (
	// programDirs contain the Ward binaries and the pinned tools.
	programDirs []string
	// tempRoot contains the files of all tests. Its path is short because Unix socket paths have a length limit.
	tempRoot string
)

func TestMain(m *testing.M) {
	if err := initDirectories(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(tempRoot) }()
	m.Run()
}

func initDirectories() error {
	root, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	tools := cmp.Or(os.Getenv("WARD_TOOLS"), ".tools")
	if !filepath.IsAbs(tools) {
		tools = filepath.Join(root, tools)
	}
	programDirs = []string{filepath.Join(root, "bin"), filepath.Join(tools, "bin")}
	if tempRoot, err = os.MkdirTemp("/tmp", "e2e"); err != nil {
		return err
	}
	tempRoot, err = filepath.EvalSymlinks(tempRoot)
	return err
}

// findProgram returns the path of name in programDirs. It does not search the system PATH.
func findProgram(t *testing.T, name string) string {
	t.Helper()
	for _, dir := range programDirs {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	t.Fatalf("%s is in none of %q: run `make e2e`", name, programDirs)
	return ""
}
