package harness

import (
	"fmt"
	"path/filepath"
	"strings"
)

const filesPerDirectory = 16

// GetFilePath returns the relative path of the file with index fileIndex in a Checkout.
func GetFilePath(fileIndex int) string {
	dirIndex := fileIndex / filesPerDirectory
	return fmt.Sprintf("part%d/group%d/package%d/file%d.go", dirIndex/400, dirIndex/20%20, dirIndex%20, fileIndex)
}

// Checkout creates a clean repository with packed objects, like a fresh clone, and returns its directory.
func (r *Harness) Checkout(name string, fileCount int, getContent func(fileIndex int) string) string {
	dir := filepath.Join(r.Root, name)
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n")
	for fileIndex := range fileCount {
		content := getContent(fileIndex)
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", GetFilePath(fileIndex), len(content), content)
	}
	r.Run(r.Root, "", "git", "init", "-q", "-b", "main", dir)
	r.Run(dir, stream.String(), "git", "fast-import", "--quiet")
	for _, setting := range [][2]string{{"user.name", "bench"}, {"user.email", "bench@example.com"}, {"gc.auto", "0"}} {
		r.Run(dir, "", "git", "config", setting[0], setting[1])
	}
	r.Run(dir, "", "git", "reset", "-q", "--hard")
	return dir
}
