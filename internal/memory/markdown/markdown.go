// Package markdown stores lessons in a workspace file that users can edit.
package markdown

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"sync"

	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// Directory holds the lessons files of a workspace.
	Directory = ".ward"
	// legacyFile is dsh-omp-advisor's. It is recalled, and never changed.
	legacyFile   = ".dsh-omp-advisor/lessons.md"
	maxFileBytes = 32 << 20
	maxIndexes   = 32
)

// Engine serves one file name in any number of workspaces.
type Engine struct {
	file string
	// sources are the files to recall from, oldest first.
	sources []string

	mu      sync.Mutex
	indexes map[string]*cachedIndex
}

// cachedIndex is a workspace's index, and the metadata of the files that it was built from.
type cachedIndex struct {
	mu      sync.Mutex
	content *content
	files   []fs.FileInfo
}

// content is what a workspace's files hold.
type content struct {
	index *memory.Index
	ids   map[string]bool
	// entries are those of the file that Ward writes.
	entries []entry
}

// New returns the engine for a file name in .ward. With legacy, it recalls dsh-omp-advisor's lessons too.
func New(name string, legacy bool) *Engine {
	e := &Engine{file: path.Join(Directory, name), indexes: map[string]*cachedIndex{}}
	if legacy {
		e.sources = []string{legacyFile}
	}
	e.sources = append(e.sources, e.file)
	return e
}

// Recall implements memory.Engine. It rebuilds the index if a file changed.
func (e *Engine) Recall(_ context.Context, scope memory.Scope, query string, limit int) ([]memory.Lesson, error) {
	loaded, err := e.loadContent(scope.Dir)
	if err != nil {
		return nil, err
	}
	lessons := loaded.index.Search(query, limit)
	if scope.WorktreeDir == "" {
		return lessons, nil
	}
	if loaded, err = e.loadContent(scope.WorktreeDir); err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(loaded.index.Search(query, limit), func(lesson memory.Lesson) bool {
		return slices.ContainsFunc(lessons, func(shared memory.Lesson) bool { return shared.ID == lesson.ID })
	})
	lessons = append(own, lessons...)
	return lessons[:min(len(lessons), limit)], nil
}

// FindCopy implements memory.Engine. A missing lesson is never Lost: the file is the user's, and writing it after a checkout
// would leave a change in their way.
func (e *Engine) FindCopy(_ context.Context, scope memory.Scope, lesson memory.Lesson) (memory.Presence, error) {
	for _, dir := range []string{scope.Dir, scope.WorktreeDir} {
		if dir == "" {
			continue
		}
		if loaded, err := e.loadContent(dir); err != nil {
			return memory.Unknown, err
		} else if loaded.ids[lesson.ID] || hasEditedEntry(loaded.entries, lesson) {
			return memory.Present, nil
		}
	}
	return memory.Removed, nil
}

// Probe implements memory.Engine.
func (e *Engine) Probe(_ context.Context, scope memory.Scope) error {
	root, _, err := e.openWorkspace(scope.Dir)
	if err != nil {
		return err
	}
	return root.Close()
}

// Close implements memory.Engine. No file stays open.
func (*Engine) Close() {}

// openWorkspace opens dir and returns the FileInfo of each source, or nil for a missing one.
func (e *Engine) openWorkspace(dir string) (*os.Root, []fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	files := make([]fs.FileInfo, len(e.sources))
	for i, name := range e.sources {
		if files[i], err = statSource(root, name); err != nil {
			return nil, nil, errors.Join(err, root.Close())
		}
	}
	return root, files, nil
}

// statSource rejects a symlink even within the workspace, because it could redirect a write to a hook or to the agent's
// instructions.
func statSource(root *os.Root, name string) (fs.FileInfo, error) {
	info, err := root.Lstat(path.Dir(name))
	if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s must be a directory, not a link or a file", path.Dir(name))
	} else if err == nil {
		info, err = root.Lstat(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil //nolint:nilnil // there are no lessons yet
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s must be a regular file, not a link", name)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxFileBytes>>20)
	}
	return info, nil
}

func isUnchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (e *Engine) loadContent(dir string) (*content, error) {
	cached := e.getCacheEntry(dir)
	cached.mu.Lock()
	defer cached.mu.Unlock()
	root, files, err := e.openWorkspace(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	if cached.content != nil && slices.EqualFunc(files, cached.files, isUnchanged) {
		return cached.content, nil
	}
	loaded := &content{ids: map[string]bool{}}
	var lessons []memory.Lesson
	for i, name := range e.sources {
		if files[i] == nil {
			continue
		}
		text, err := readText(root, name)
		if err != nil {
			return nil, err
		}
		entries := parseEntries(text)
		if lessons = append(lessons, parseLessons(text, entries)...); name == e.file {
			loaded.entries = entries
		}
	}
	for _, lesson := range lessons {
		loaded.ids[lesson.ID] = true
	}
	loaded.index = memory.NewIndex(lessons)
	cached.content, cached.files = loaded, files
	return loaded, nil
}

func (e *Engine) getCacheEntry(dir string) *cachedIndex {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.indexes[dir] == nil {
		if len(e.indexes) >= maxIndexes {
			clear(e.indexes)
		}
		e.indexes[dir] = &cachedIndex{}
	}
	return e.indexes[dir]
}

func readText(root *os.Root, name string) (string, error) {
	data, err := root.ReadFile(name)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(textutil.NewDecoder(), data)
	return string(text), err
}
