package restore

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// An ignored directory is held only if it is within these limits, without the files that are over Limits.MaxFileSize.
const (
	maxIgnoredEntries        = 1000
	maxIgnoredDirectoryBytes = 32 << 20
)

func (s *scan) scanSubdirectory(directory openDirectory, name string, permissions fs.FileMode, old *node, staged *git.Entry, depth scanDepth) *node {
	path := directory.path + name + "/"
	entries, dir := directory.tracked.FilterByPrefix(path), filepath.Join(s.repo.Root, path)
	n := &node{name: name, mode: filemode.Dir, permissions: permissions}
	isExcluded, isDeep := directory.matcher.IsExcluded(name, true), directory.deep || depth == scanContent
	// One tracked file may be a placeholder, such as .gitkeep.
	isGenerated := directory.isGenerated || (isExcluded || len(entries) <= 1) && IsGeneratedDirectory(name)
	n.isPrivate = isExcluded && len(entries) == 0
	switch {
	case dir == s.home:
		return nil
	case staged != nil && staged.Mode == filemode.Submodule:
		n.mode, n.id, n.isPrivate, n.omissionReason = staged.Mode, staged.ID, false, Submodule
	case len(entries) > 0:
	case n.isPrivate && isGenerated:
		n.omissionReason = Generated
	case isGitName(name):
		n.omissionReason = InvalidName
	case paths.Exists(filepath.Join(dir, ".git")):
		if s.scheduleRescan(directory.directoryNode, name); git.HasGitEntry(dir) {
			n.omissionReason = NestedRepository
		}
	case n.isPrivate && !directory.isIgnored:
		n.size, n.omissionReason = s.measureDirectory(dir)
	}
	if n.omissionReason == Submodule || n.omissionReason == NestedRepository {
		if old != nil && old.omissionReason == n.omissionReason && !isDeep {
			n.size = old.size
		} else {
			n.size, _ = s.measureDirectory(dir)
		}
	}
	if n.omissionReason != "" {
		return n
	}
	child := &directoryNode{parent: directory.directoryNode, name: name, path: path}
	if old != nil && old.directory != nil {
		child = old.directory
	}
	if isDeep = isDeep || child.matcher == nil || child.isIgnored != n.isPrivate; isDeep {
		child.isIgnored, child.isGenerated = n.isPrivate, isGenerated
	}
	if err := s.visitDirectory(child, entries, isDeep, directory.fd); err != nil {
		s.withLock(func() { s.removedDirectories = append(s.removedDirectories, child) })
		s.scheduleRescan(directory.directoryNode, name)
		n.omissionReason = Unreadable
		return n
	}
	n.directory = child
	return n
}

// measureDirectory returns the size of the first maxIgnoredEntries entries under dir, and the reason not to hold dir
// if it is ignored. It skips nested repositories and generated directories.
func (s *scan) measureDirectory(dir string) (size int64, reason OmissionReason) {
	var entryCount int
	var holdableBytes int64
	for queue := []string{dir}; len(queue) > 0 && entryCount <= maxIgnoredEntries; queue = queue[1:] {
		file, err := os.OpenFile(queue[0], readFlags|unix.O_DIRECTORY, 0)
		if err != nil {
			continue // the scan reports it
		}
		entries, _ := file.ReadDir(maxIgnoredEntries + 1 - entryCount)
		_ = file.Close()
		isGenerated := slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return isGeneratedMarker(entry.Name()) })
		if isGenerated && queue[0] == dir {
			return 0, Generated
		} else if isGenerated || queue[0] != dir && git.HasGitEntry(queue[0]) {
			continue
		}
		entryCount += len(entries)
		for _, entry := range entries {
			if entry.IsDir() {
				if entry.Name() != ".git" && !IsGeneratedDirectory(entry.Name()) {
					queue = append(queue, filepath.Join(queue[0], entry.Name()))
				}
			} else if info, err := entry.Info(); err == nil {
				if size += info.Size(); info.Size() <= s.limits.MaxFileSize {
					holdableBytes += info.Size()
				}
			}
		}
	}
	if entryCount > maxIgnoredEntries || holdableBytes > maxIgnoredDirectoryBytes {
		return size, LargeIgnoredDirectory
	}
	return size, ""
}
