package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"
)

func addDirectoryFlag(flags *pflag.FlagSet, directory *string) {
	flags.StringVarP(directory, "directory", "C", ".", "the directory")
}

// resolveDirectory returns the absolute path without symlinks, by which the host identifies a workspace.
func resolveDirectory(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", path)
	}
	return path, nil
}
