package restore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/git/ignore"
)

const (
	ignoreFile     = ".gitignore"
	attributesFile = ".gitattributes"
	// chunkSize is the number of directory entries that one worker scans at a time.
	chunkSize = 512
	// maxWorkers exceeds the CPU count, because a worker often waits for the workers that it started.
	maxWorkers = 32
	// Ignored files, and the unchanged files of a filter, can take these fractions of the quota.
	ignoredQuotaDivisor, filteredQuotaDivisor = 8, 4
	// minIgnoredFileCost bounds the number of ignored files, since each takes time to read.
	minIgnoredFileCost = 16 << 10
)

// scan is one update of a tracker's tree.
type scan struct {
	*tracker
	ctx       context.Context
	writer    *objectWriter
	startTime time.Time
	// workers is a semaphore with a token for each worker goroutine.
	workers chan struct{}
	// remainingQuota is the number of bytes available for more untracked content.
	remainingQuota, remainingIgnoredQuota atomic.Int64
	// filteredBytes is the size of the files that were read only because git filters them.
	filteredBytes atomic.Int64
	quotaExceeded atomic.Bool
	readCount     atomic.Int64
	// foundNewHardLink is true if a file has a new hard link, through which a known file may have been written.
	foundNewHardLink atomic.Bool

	mu sync.Mutex
	// rescanEntries lists the entries that can change without an event in their directory.
	rescanEntries      []entryRef
	removedDirectories []*directoryNode
	writeErr           error
}

// entryRef identifies a directory entry.
type entryRef struct {
	parent *directoryNode
	name   string
}

func (s *scan) withLock(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// reserveBytes subtracts count from remaining, unless that would make it negative.
func reserveBytes(remaining *atomic.Int64, count int64) bool {
	if remaining.Add(-count) < 0 && count > 0 {
		remaining.Add(count)
		return false
	}
	return true
}

func (s *scan) scheduleRescan(f *directoryNode, name string) {
	s.withLock(func() { s.rescanEntries = append(s.rescanEntries, entryRef{f, name}) })
}

// updateTree scans the directory, and returns the number of files read.
func (t *tracker) updateTree(ctx context.Context, writer *objectWriter, fullScan, repeated bool) (read int, err error) {
	s := &scan{tracker: t, ctx: ctx, writer: writer, startTime: time.Now(), workers: make(chan struct{}, min(4*runtime.GOMAXPROCS(0), maxWorkers))}
	if err := t.refreshIndex(ctx); err != nil {
		return 0, err
	}
	var stat unix.Stat_t
	if err := unix.Stat(t.dir, &stat); err != nil {
		return 0, &os.PathError{Op: "stat", Path: t.dir, Err: err}
	}
	fullScan = !t.watcher.drain() || fullScan || t.root.watchDescriptor == 0 || stat.Ino != t.inode
	t.inode = stat.Ino
	s.remainingQuota.Store(t.limits.Quota - t.root.untrackedBytes)
	s.remainingIgnoredQuota.Store(t.limits.Quota/ignoredQuotaDivisor - t.root.ignoredBytes)
	if err := s.runPass(fullScan); err != nil {
		return 0, err
	}
	if s.foundNewHardLink.Load() && !fullScan {
		if err := s.runPass(true); err != nil {
			return 0, err
		}
	}
	if err := t.credentials.markCopies(); err != nil {
		return 0, err
	}
	if t.canBorrow && !repeated {
		t.defaults = t.root.computeDefaultPermissions(getPermissions(&stat))
	}
	if err := s.writeTrees(t.root); err != nil {
		return 0, err
	}
	t.watcher.finishScan(s.removedDirectories)
	for _, entry := range s.rescanEntries {
		entry.parent.markPending(entry.name, scanStat)
	}
	// Deletions may have freed enough quota for a file that was omitted.
	if s.quotaExceeded.Load() && t.limits.Quota-t.root.untrackedBytes > s.remainingQuota.Load() && !repeated {
		read, err = t.updateTree(ctx, writer, false, true)
	}
	return read + int(s.readCount.Load()), err
}

func (s *scan) runPass(deep bool) error {
	if !deep && len(s.root.pending) == 0 {
		return nil
	}
	return errors.Join(s.visitDirectory(s.root, s.index.Entries.FilterByPrefix(s.root.path), deep, unix.AT_FDCWD), s.writeErr, s.ctx.Err())
}

// openDirectory is the state of a directory during visitDirectory.
type openDirectory struct {
	*directoryNode
	fd      int
	tracked git.Entries
	deep    bool
}

// visitDirectory scans the pending entries of f, or if deep is true, all of its entries recursively.
func (s *scan) visitDirectory(f *directoryNode, entries git.Entries, deep bool, parentFD int) error {
	pending := f.pending
	f.pending, f.visited = nil, true
	deep = deep || f.matcher == nil || pending[ignoreFile] > 0 || len(pending) > maxIgnoredEntries
	dir := filepath.Join(s.repo.Root, f.path)
	fd, err := unix.Openat(parentFD, cmp.Or(f.name, dir), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &os.PathError{Op: "open", Path: dir, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	directory, names := openDirectory{directoryNode: f, fd: fd, tracked: entries, deep: deep}, slices.Collect(maps.Keys(pending))
	if deep {
		// Add the watch first, so that any change after the listing produces an event.
		s.watcher.add(f, dir, fd)
		if names, err = readDirectoryNames(fd); err != nil {
			return &os.PathError{Op: "list", Path: dir, Err: err}
		}
		s.readRules(f, dir, names)
		f.isCrowded = len(names) > maxIgnoredEntries+len(entries)
		for _, n := range f.nodes {
			names = append(names, n.name)
		}
		slices.Sort(names)
		names = slices.Compact(names)
	}

	nodes := make([]*node, len(names))
	var workers sync.WaitGroup
	for start := 0; start < len(names) && s.ctx.Err() == nil; start += chunkSize {
		s.dispatchWork(&workers, len(names)-start > chunkSize, func() {
			for i := start; i < min(start+chunkSize, len(names)); i++ {
				s.scanEntry(directory, names[i], pending[names[i]], &nodes[i], &workers)
			}
		})
	}
	workers.Wait()
	if removed := f.replaceNodes(names, nodes); len(removed) > 0 {
		s.withLock(func() { s.removedDirectories = append(s.removedDirectories, removed...) })
	}
	return nil
}

// dispatchWork runs work in a new goroutine if parallel is true and a worker is available, and otherwise synchronously.
func (s *scan) dispatchWork(workers *sync.WaitGroup, parallel bool, work func()) {
	if parallel {
		select {
		case s.workers <- struct{}{}:
			workers.Go(func() {
				defer func() { <-s.workers }()
				work()
			})
			return
		default:
		}
	}
	work()
}

func readDirectoryNames(fd int) (names []string, err error) {
	var buffer [8 << 10]byte
	for {
		n, err := unix.ReadDirent(fd, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}

func (s *scan) readRules(f *directoryNode, dir string, names []string) {
	// On a case-insensitive file system, git finds these files in any case.
	has := func(file string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name[0] == '.' && strings.EqualFold(name, file) })
	}
	if f.parent != nil {
		f.matcher, f.conversions = f.parent.matcher.EnterWithoutDiscovery(f.name, has(ignoreFile)), f.parent.conversions
		f.isGenerated = f.isGenerated || slices.ContainsFunc(names, isGeneratedMarker)
	} else {
		f.matcher, f.conversions = ignore.New(s.repo.Root, s.ignoreCase, s.excludeFiles...), s.conversions
		var prefix string
		for name := range strings.FieldsFuncSeq(f.path, func(r rune) bool { return r == '/' }) {
			f.conversions = f.conversions.addAttributes(git.ReadFile(filepath.Join(s.repo.Root, prefix, attributesFile), 0), prefix)
			f.matcher, prefix = f.matcher.EnterWithoutDiscovery(name, true), prefix+name+"/"
		}
	}
	if s.canBorrow && has(attributesFile) {
		f.conversions = f.conversions.addAttributes(git.ReadFile(filepath.Join(dir, attributesFile), 0), f.path)
	}
}

// scanEntry stores the entry's current state in result, which is valid after workers.Wait.
func (s *scan) scanEntry(directory openDirectory, name string, depth scanDepth, result **node, workers *sync.WaitGroup) {
	old, staged := directory.findNode(name), directory.tracked.Find(len(directory.path), name)
	var stat unix.Stat_t
	err := unix.Fstatat(directory.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	switch kind := stat.Mode & unix.S_IFMT; {
	case errors.Is(err, unix.ENOENT):
	case err != nil:
		s.scheduleRescan(directory.directoryNode, name)
		*result = &node{name: name, mode: filemode.Dir, omissionReason: Unreadable, isPrivate: staged == nil && directory.matcher.IsExcluded(name, false)}
	case name == ".git":
		*result = &node{name: name, mode: filemode.Regular, omissionReason: GitDirectory, isPrivate: true}
		if kind == unix.S_IFDIR {
			(*result).mode = filemode.Dir
		}
	case kind == unix.S_IFDIR:
		permissions := getPermissions(&stat)
		s.dispatchWork(workers, directory.deep, func() { *result = s.scanSubdirectory(directory, name, permissions, old, staged, depth) })
	case kind == unix.S_IFREG || kind == unix.S_IFLNK:
		*result = s.scanFile(directory, name, &stat, old, staged, depth)
	}
}
