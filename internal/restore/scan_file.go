package restore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/redact"
)

const (
	// maxInMemoryBytes is the size above which a file is streamed, and is not searched for a private key.
	maxInMemoryBytes = 16 << 20
	// minSizeQueryBytes is the size from which asking git for a blob's size is faster than reading the file.
	minSizeQueryBytes = 2 << 20
	// maxLogBytes limits an ignored log, which may change before every point.
	maxLogBytes = 256 << 10
)

func (s *scan) scanFile(directory openDirectory, name string, stat *unix.Stat_t, old *node, staged *git.Entry, depth scanDepth) *node {
	if stat.Nlink > 1 {
		s.scheduleRescan(directory.directoryNode, name)
		if old == nil || depth == scanContent {
			s.foundNewHardLink.Store(true)
		}
	}
	state, fileStat := tracked, git.NewFileStat(stat)
	if staged == nil && directory.matcher.IsExcluded(name, false) {
		state = ignored
	} else if staged == nil || staged.IntentToAdd && stat.Size > 0 { // `git add -N` stores no content in the repository
		state, staged = untracked, nil
	}
	// Whether a tracked file is private depends on its index entry.
	if depth != scanContent && old != nil && old.stat == fileStat && old.state == state &&
		(staged == nil || !old.isPrivate && (!staged.ChangesHidden || old.id == staged.ID)) {
		return old
	}
	n := &node{name: name, mode: getFileMode(stat), permissions: getPermissions(stat), state: state, size: stat.Size}
	if staged == nil {
		isCredential := s.hasCredentialName(directory, n)
		n.isPrivate = state == ignored || isCredential
		if n.omissionReason = s.findOmissionReason(directory, n, old, isCredential); n.omissionReason != "" {
			return n
		}
	} else if s.canBorrow && staged.Stat == fileStat && s.resolveFromIndex(directory, n, staged) {
		n.stat = fileStat
		return n
	}

	s.readCount.Add(1)
	err := s.readFile(directory, n, old, staged)
	switch {
	case errors.Is(err, unix.ENOENT):
		return nil
	case err != nil:
		n.id, n.omissionReason = "", Unreadable
		s.scheduleRescan(directory.directoryNode, name)
	case fileStat.IsStableAt(s.startTime):
		n.stat = fileStat
	}
	return n
}

// resolveFromIndex completes n, which git has staged or checked out unchanged, if that is possible without reading it.
func (s *scan) resolveFromIndex(directory openDirectory, n *node, staged *git.Entry) (isResolved bool) {
	hasBlobSize := func() bool {
		sizes, _ := readObjectSizes(s.ctx, s.Runner, "objectsize", []string{staged.ID.String()}) // after an error the file is read
		return sizes[staged.ID.String()] == n.size
	}
	switch rules := directory.conversions; {
	case n.mode == filemode.Symlink:
	case rules.filters.Matches(directory.path, n.name):
		// The filter, such as Git LFS, has its own copy of such a file, so a large one is saved only on request.
		if n.size > s.limits.MaxFileSize && !hasBlobSize() {
			n.omissionReason = TooLarge
		} else if s.filteredBytes.Add(n.size) > s.limits.Quota/filteredQuotaDivisor {
			n.omissionReason = OverQuota
		}
		return n.omissionReason != ""
	case rules.lineEndings.Matches(directory.path, n.name) && (n.size < minSizeQueryBytes || !hasBlobSize()):
		return false
	}
	n.id = staged.ID
	return true
}

// readFile stores the content of n, and sets its id and isPrivate. It returns read errors, and records write errors in s.
func (s *scan) readFile(directory openDirectory, n, old *node, staged *git.Entry) (err error) {
	var content []byte
	switch {
	case n.mode == filemode.Symlink:
		content = make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(directory.fd, n.name, content)
		if err != nil {
			return err
		}
		content = content[:length]
	case n.size > maxInMemoryBytes:
		file, err := openFileAt(directory.fd, n.name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		if n.id, err = s.writer.addBlobFromReader(s.ctx, file, n.size); err != nil {
			return err
		}
	default:
		if content, err = readFileAt(directory.fd, n.name, n.size); err != nil {
			return err
		}
	}
	if n.id == "" {
		n.id = s.hashObject(plumbing.BlobObject, content)
		// An intent-to-add entry refers to the empty blob, which may not exist, so the empty blob is never borrowed.
		isBorrowed := s.canBorrow && staged != nil && staged.ID == n.id && len(content) > 0
		if !isBorrowed && (old == nil || old.id != n.id) {
			if err := s.writer.writeObject(n.id, plumbing.BlobObject, content); err != nil {
				s.withLock(func() { s.writeErr = err })
			}
		}
	}
	if staged == nil {
		n.isPrivate = n.isPrivate || containsPrivateKey(content)
		s.credentials.observe(n, old, s.hasCredentialName(directory, n))
	} else if staged.ChangesHidden && staged.ID != n.id {
		n.isPrivate = s.hasCredentialName(directory, n) || containsPrivateKey(content)
	}
	return nil
}

// findOmissionReason returns the reason to omit an untracked or ignored file, based only on its metadata, or "".
func (s *scan) findOmissionReason(directory openDirectory, n, old *node, isCredential bool) OmissionReason {
	isOptional := n.state == ignored && !isCredential
	addedBytes, addedIgnoredBytes := n.size-old.getUntrackedBytes(), max(n.size, minIgnoredFileCost)-old.getIgnoredBytes()
	switch {
	case isGitName(n.name) || n.mode == filemode.Symlink && strings.EqualFold(n.name, ".gitmodules"):
		return InvalidName
	case isOptional && (directory.isGenerated || isGeneratedFile(n.name) || n.size > maxLogBytes && strings.HasSuffix(n.name, ".log")):
		return Generated
	case n.size > s.limits.MaxFileSize:
		return TooLarge
	case isOptional && directory.isCrowded:
		return LargeIgnoredDirectory
	// The top directory is exempt, so that a data set cannot displace a local database or configuration file.
	case isOptional && directory.parent != nil && !reserveBytes(&s.remainingIgnoredQuota, addedIgnoredBytes):
		return OverQuota
	case !reserveBytes(&s.remainingQuota, addedBytes):
		s.quotaExceeded.Store(true)
		s.scheduleRescan(directory.directoryNode, n.name)
		return OverQuota
	}
	return ""
}

func (s *scan) hasCredentialName(directory openDirectory, n *node) bool {
	return n.mode != filemode.Symlink && redact.IsCredentialFile(directory.path[len(s.root.path):]+n.name)
}

func getFileMode(stat *unix.Stat_t) fileMode {
	switch {
	case stat.Mode&unix.S_IFMT == unix.S_IFLNK:
		return filemode.Symlink
	case stat.Mode&0o100 != 0:
		return filemode.Executable
	}
	return filemode.Regular
}

// getPermissions returns zero for a symbolic link.
func getPermissions(stat *unix.Stat_t) fs.FileMode {
	if stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return 0
	}
	return fs.FileMode(stat.Mode).Perm()
}

// readFlags keep open(2) from following a link or blocking, if the file has been replaced by a link or a FIFO.
const readFlags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOFOLLOW | unix.O_CLOEXEC

func openFileAt(dirFD int, name string) (*os.File, error) {
	fd, err := unix.Openat(dirFD, name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil //nolint:gosec // a descriptor
}

// readFileAt reads up to size bytes of a file, with the fewest system calls.
func readFileAt(dirFD int, name string, size int64) ([]byte, error) {
	fd, err := unix.Openat(dirFD, name, readFlags, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()
	content := make([]byte, 0, size)
	for len(content) < cap(content) {
		n, err := unix.Read(fd, content[len(content):cap(content)])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			return content, err
		}
		content = content[:len(content)+n]
	}
	return content, nil
}

// matchesFile reports whether path is a regular file whose bytes are the blob hexID.
func matchesFile(path, hexID string) bool {
	file, err := openFileAt(unix.AT_FDCWD, path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	hasher := git.NewObjectHasher(len(hexID)/2, plumbing.BlobObject, int(info.Size()))
	_, err = io.Copy(hasher, file)
	return err == nil && git.ObjectID(hasher.Sum(nil)).String() == hexID
}
