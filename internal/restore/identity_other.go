//go:build !linux

package restore

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// readDirectoryIdentity returns the inode and birth time of path, or "" if they are unknown. Inodes alone are reused.
func readDirectoryIdentity(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d %d.%09d", stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
