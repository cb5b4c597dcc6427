package history

import (
	"time"

	"golang.org/x/sys/unix"
)

// ReadBirthTime returns when the file at path was created, or zero if it does not exist.
func ReadBirthTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Btim.Unix())
}
