package git

import (
	"time"

	"golang.org/x/sys/unix"
)

// timestampResolution is the coarsest resolution of file timestamps. Two writes within it can have equal timestamps.
const timestampResolution = 2 * time.Second

// FileStat is the subset of stat(2) that git's index stores. Programs cannot set changeTime.
type FileStat struct {
	changeTime, modificationTime int64
	inode, Size                  uint32
}

// NewFileStat converts the result of stat(2).
func NewFileStat(stat *unix.Stat_t) FileStat {
	return FileStat{stat.Ctim.Nano(), stat.Mtim.Nano(), uint32(stat.Ino), uint32(stat.Size)} //nolint:gosec // truncated as in git's index
}

// StatFile returns the FileStat of path, which is zero if the file does not exist.
func StatFile(path string) FileStat {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return FileStat{}
	}
	return NewFileStat(&stat)
}

// IsStableAt reports whether any write at or after timestamp would change the FileStat.
func (s FileStat) IsStableAt(timestamp time.Time) bool {
	resolution := timestampResolution
	if s.changeTime%int64(time.Millisecond) != 0 {
		resolution = 50 * time.Millisecond // the file system stores the kernel clock at full resolution
	}
	return s.changeTime < timestamp.Add(-resolution).UnixNano()
}
