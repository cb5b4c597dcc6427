package restore

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// readDirectoryIdentity returns the inode and birth time of path, or "" if they are unknown. Inodes alone are reused.
func readDirectoryIdentity(path string) string {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return ""
	}
	return fmt.Sprintf("%d %d.%09d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
