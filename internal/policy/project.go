package policy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/textutil"
)

// Directory is the name of the directory, in a repository's root, that holds its manifests.
const Directory = ".ward"

// maxProjectBytes limits the total size of a project's files, which are read at every tool call.
const maxProjectBytes = 256 << 10

// ProjectState relates a repository's .ward files to the user's consent.
type ProjectState string

// The values of ProjectState.
const (
	// ProjectAbsent means that there are no files and no consent.
	ProjectAbsent ProjectState = ""
	// ProjectPending means that no version has been allowed. Only protected paths apply.
	ProjectPending ProjectState = "pending"
	// ProjectAllowed means that the files are the allowed version.
	ProjectAllowed ProjectState = "allowed"
	// ProjectChanged means that the files were edited or deleted. The allowed version applies, and any new protected paths.
	ProjectChanged ProjectState = "changed"
)

// Project is the state of a repository's .ward files.
type Project struct {
	State ProjectState
	// Repository is the key of the consent: the main worktree or, outside git, the root.
	Repository string
	// Files maps the path of each current file, relative to the root, to its text in UTF-8 with LF line endings.
	Files map[string]string
	// Digest is the hexadecimal SHA-256 of Files.
	Digest string
	// Err is why the current files cannot be allowed, or nil.
	Err error
}

// NeedsConsent reports whether the current files differ from what the user has allowed.
func (p Project) NeedsConsent() bool { return p.State == ProjectPending || p.State == ProjectChanged }

// IsProjectFile reports whether file, relative to a repository's root, is one of its manifests.
func IsProjectFile(file string) bool {
	directory, name := path.Split(strings.ToLower(file))
	return directory == Directory+"/" && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "kustomization.") &&
		(path.Ext(name) == ".yaml" || path.Ext(name) == ".yml")
}

// findRoot returns the nearest ancestor of dir that is a worktree or, outside git, has manifests or consent. It defaults to dir.
func findRoot(wardHome home.Dir, dir string, grants consent.Grants) string {
	ancestors := paths.ListAncestors(dir)
	if index := slices.IndexFunc(ancestors, git.IsWorktreeRoot); index >= 0 {
		return ancestors[index]
	}
	for _, ancestor := range ancestors {
		if files, _ := listProjectFiles(wardHome, ancestor); len(files) > 0 || grants.FindProject(ancestor) != nil {
			return ancestor
		}
	}
	return dir
}

// FindRepository returns the main worktree, or the bare repository, of the linked worktree at root. Otherwise it returns root.
func FindRepository(root string) string {
	if !git.IsRegisteredWorktree(root) { // any directory can point to a repository, which must not give it that consent
		return root
	}
	return git.MapToMainWorktree(root)
}

// listProjectFiles returns the manifests of root, relative to it.
func listProjectFiles(wardHome home.Dir, root string) (files []string, err error) {
	directory := filepath.Join(root, Directory)
	entries, err := os.ReadDir(directory)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	if HoldsStateDirectory(wardHome, root) {
		return nil, nil
	}
	for _, entry := range entries {
		if file := path.Join(Directory, entry.Name()); IsProjectFile(file) && !entry.IsDir() {
			files = append(files, file)
		}
	}
	return files, err
}

// HoldsStateDirectory reports whether the .ward directory of root is Ward's state directory, or its default location.
func HoldsStateDirectory(wardHome home.Dir, root string) bool {
	userHome, _ := os.UserHomeDir() // "" is no file
	return isSameFile(filepath.Join(root, Directory), string(wardHome)) || isSameFile(root, userHome)
}

func isSameFile(first, second string) bool {
	firstInfo, firstErr := os.Stat(first)
	secondInfo, secondErr := os.Stat(second)
	return firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}

// readProjectFiles returns the text of each manifest of root that it can read. It follows no symlink that leaves root.
func readProjectFiles(wardHome home.Dir, root string) (map[string]string, error) {
	files, err := listProjectFiles(wardHome, root)
	if len(files) == 0 {
		return nil, err
	}
	directory, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer func() { _ = directory.Close() }()
	texts := map[string]string{}
	remainingBytes := maxProjectBytes
	var errs []error
	for _, file := range files {
		if text, err := readText(directory, file, remainingBytes); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", file, err))
		} else {
			texts[file], remainingBytes = text, max(0, remainingBytes-len(text))
		}
	}
	return texts, errors.Join(errs...)
}

// readText returns a regular file as UTF-8 with LF line endings, so that consent does not depend on a checkout's settings.
func readText(directory *os.Root, name string, maxBytes int) (string, error) {
	file, err := directory.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	case info.Size() > int64(maxBytes):
		return "", fmt.Errorf("the manifests in %s exceed %d KiB in total", Directory, maxProjectBytes>>10)
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, info.Size()), textutil.NewDecoder()))
	return strings.ReplaceAll(string(text), "\r\n", "\n"), err
}

func getProjectState(files map[string]string, readErr error, grant *consent.Project) ProjectState {
	switch {
	case grant == nil && len(files) == 0 && readErr == nil:
		return ProjectAbsent
	case grant == nil:
		return ProjectPending
	case readErr == nil && maps.Equal(files, grant.Files):
		return ProjectAllowed
	default:
		return ProjectChanged
	}
}
