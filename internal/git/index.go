package git

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"
)

// Index is git's index. go-git's decoder exceeds the latency budget of a restore point, and supports only SHA-1.
type Index struct {
	Entries Entries
	// CachedTrees contains the valid trees of the TREE extension, which already exist in the object store.
	CachedTrees map[ObjectID]bool
	// Sparse is true if any entry has SkipWorktree set.
	Sparse bool
	// Stat is the metadata of the index file. Stable is true if any later change to the file will change Stat.
	Stat   FileStat
	Stable bool
}

// Entry is one file in the index.
type Entry struct {
	Path string
	ID   ObjectID
	Mode filemode.FileMode
	// Stat is zero if matching metadata would not prove that the content is unchanged (git's "racily clean" case).
	Stat         FileStat
	SkipWorktree bool
	// ChangesHidden is set by skip-worktree or assume-unchanged, and IntentToAdd by `git add -N`.
	ChangesHidden, IntentToAdd bool
}

// Entries are sorted by path.
type Entries []Entry

// Find returns the entry for path, or nil. path omits the first prefixLength bytes, which all entries share.
func (e Entries) Find(prefixLength int, path string) *Entry {
	if i := e.findLowerBound(prefixLength, path); i < len(e) && e[i].Path[prefixLength:] == path {
		return &e[i]
	}
	return nil
}

func (e Entries) findLowerBound(prefixLength int, path string) int {
	return sort.Search(len(e), func(i int) bool { return e[i].Path[prefixLength:] >= path })
}

// FilterByPrefix returns the entries under a directory. prefix has a trailing slash unless it is empty.
func (e Entries) FilterByPrefix(prefix string) Entries {
	e = e[e.findLowerBound(0, prefix):]
	return e[:sort.Search(len(e), func(i int) bool { return !strings.HasPrefix(e[i].Path, prefix) })]
}

// ForEachDifference calls visit with each path whose entry was added, removed or changed since before.
func (e Entries) ForEachDifference(before Entries, visit func(path string)) {
	for len(e)+len(before) > 0 {
		switch {
		case len(before) == 0 || len(e) > 0 && e[0].Path < before[0].Path:
			visit(e[0].Path)
			e = e[1:]
		case len(e) == 0 || before[0].Path < e[0].Path:
			visit(before[0].Path)
			before = before[1:]
		default:
			if e[0].ID != before[0].ID || e[0].Mode != before[0].Mode || e[0].SkipWorktree != before[0].SkipWorktree || e[0].ChangesHidden != before[0].ChangesHidden {
				visit(e[0].Path)
			}
			e, before = e[1:], before[1:]
		}
	}
}

var errIndexFormat = errors.New("unsupported index format")

// ReadIndex reads the index file at path, and runs git for a split or sparse index. A missing file is an empty index.
func ReadIndex(ctx context.Context, runner Runner, path string, idSize int) (*Index, error) {
	x, err := DecodeIndexFile(path, idSize)
	if errors.Is(err, errIndexFormat) {
		err = x.listWithGit(ctx, runner, idSize)
	}
	return x, err
}

// DecodeIndexFile is ReadIndex without running git. With errIndexFormat, only Stat and Stable are set in the result.
func DecodeIndexFile(path string, idSize int) (*Index, error) {
	now := time.Now()
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0) // a FIFO must not block
	if errors.Is(err, fs.ErrNotExist) {
		return &Index{Stable: true}, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return nil, err
	}
	var content strings.Builder
	content.Grow(int(stat.Size))
	if _, err := io.Copy(&content, file); err != nil {
		return nil, err
	}
	x := &Index{Stat: NewFileStat(&stat), Stable: NewFileStat(&stat).IsStableAt(now)}
	if err := x.decode(content.String(), idSize); err != nil {
		return &Index{Stat: x.Stat, Stable: x.Stable}, err
	}
	return x, nil
}

// The layout of an entry, from gitformat-index(5).
const (
	statBytes        = 40
	flagAssumeValid  = 0x8000
	flagExtended     = 0x4000
	flagStage        = 0x3000
	flagSkipWorktree = 0x4000
	flagIntentToAdd  = 0x2000
)

func readUint32(data string, offset int) uint32 {
	return binary.BigEndian.Uint32([]byte(data[offset : offset+4]))
}

func (x *Index) decode(data string, idSize int) error {
	if len(data) < 12+idSize || data[:4] != "DIRC" {
		return errIndexFormat
	}
	version, count := readUint32(data, 4), int(readUint32(data, 8))
	if version < 2 || version > 4 || count > len(data)/statBytes {
		return errIndexFormat
	}
	data = data[12 : len(data)-idSize]
	x.Entries = make(Entries, count)
	var previous string
	for i := range x.Entries {
		offset := statBytes + idSize + 2
		if len(data) < offset+2 {
			return errIndexFormat
		}
		e, flagWords := &x.Entries[i], readUint32(data, offset-2)
		flags, extendedFlags := flagWords>>16, uint32(0)
		if flags&flagExtended != 0 {
			extendedFlags, offset = flagWords&0xffff, offset+2
		}
		e.ID, e.Mode, e.SkipWorktree = ObjectID(data[statBytes:statBytes+idSize]), filemode.FileMode(readUint32(data, 24)), extendedFlags&flagSkipWorktree != 0
		e.ChangesHidden, e.IntentToAdd = e.SkipWorktree || flags&flagAssumeValid != 0, extendedFlags&flagIntentToAdd != 0
		readTimestamp := func(offset int) int64 { return int64(readUint32(data, offset))*1e9 + int64(readUint32(data, offset+4)) }
		stat := FileStat{changeTime: readTimestamp(0), modificationTime: readTimestamp(8), inode: readUint32(data, 20), Size: readUint32(data, 36)}
		// A file as new as the index may have changed after git read it. Git sets the size of such an entry to 0.
		if max(stat.changeTime, stat.modificationTime) < x.Stat.modificationTime && stat.Size > 0 && flags&flagStage == 0 && !e.IntentToAdd {
			e.Stat = stat
		}
		if version == 4 {
			strip := -1
			for offset < len(data) && strip <= len(previous) {
				strip, offset = (strip+1)<<7|int(data[offset]&0x7f), offset+1
				if data[offset-1]&0x80 == 0 {
					break
				}
			}
			if strip < 0 || strip > len(previous) {
				return errIndexFormat
			}
			e.Path = previous[:len(previous)-strip]
		}
		name, _, _ := strings.Cut(data[offset:], "\x00")
		e.Path, offset = e.Path+name, offset+len(name)+1
		if version < 4 {
			offset = (offset + 7) &^ 7
		}
		if offset > len(data) {
			return errIndexFormat
		}
		data, previous, x.Sparse = data[offset:], e.Path, x.Sparse || e.SkipWorktree
	}
	return x.decodeExtensions(data, idSize)
}

func (x *Index) decodeExtensions(data string, idSize int) error {
	x.CachedTrees = map[ObjectID]bool{}
	for data != "" {
		// A lower-case extension, as in a split or sparse index, changes the meaning of the entries.
		if len(data) < 8 || data[0] >= 'a' || int(readUint32(data, 4)) > len(data)-8 {
			return errIndexFormat
		}
		name, end := data[:4], 8+int(readUint32(data, 4))
		for body := data[8:end]; name == "TREE" && body != ""; {
			var counts string
			_, body, _ = strings.Cut(body, "\x00")
			if counts, body, _ = strings.Cut(body, "\n"); !strings.HasPrefix(counts, "-") && len(body) >= idSize {
				x.CachedTrees[ObjectID(body[:idSize])], body = true, body[idSize:]
			}
		}
		data = data[end:]
	}
	return nil
}

// listWithGit reads the entries with `git ls-files`. Its output has no Stat, and does not distinguish an empty file
// from an intent-to-add entry.
func (x *Index) listWithGit(ctx context.Context, runner Runner, idSize int) error {
	output, err := runner.Run(ctx, "", "ls-files", "-z", "-v", "--stage")
	if err != nil {
		return err
	}
	empty := ObjectID(NewObjectHasher(idSize, plumbing.BlobObject, 0).Sum(nil))
	for _, record := range SplitRecords(output) {
		header, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(header)
		if len(fields) != 4 {
			return fmt.Errorf("unexpected output of git ls-files: %q", record)
		}
		mode, modeErr := strconv.ParseUint(fields[1], 8, 32)
		id, idErr := hex.DecodeString(fields[2])
		if err := errors.Join(modeErr, idErr); err != nil {
			return err
		}
		e := Entry{
			Path: path, ID: ObjectID(id), Mode: filemode.FileMode(mode),
			SkipWorktree: strings.EqualFold(fields[0], "S"), ChangesHidden: strings.ContainsAny(fields[0], "Ssh"), IntentToAdd: ObjectID(id) == empty,
		}
		x.Entries, x.Sparse = append(x.Entries, e), x.Sparse || e.SkipWorktree
	}
	return nil
}
