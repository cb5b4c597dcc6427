package cli

import (
	"fmt"
	"syscall"

	"wardcouncil.io/ward/internal/home"
)

// minFreeMiB is the disk space that the API's store and the journals need.
const minFreeMiB = 64

// checkDisk reports less than minMiB of free space. The daemon cannot log that error on a full disk.
func checkDisk(minMiB uint64) []checkResult {
	var disk syscall.Statfs_t
	dir, err := home.Find()
	if err != nil || syscall.Statfs(string(dir), &disk) != nil || disk.Blocks == 0 {
		return nil // other checks report a home that is missing
	}
	free := disk.Bavail * uint64(disk.Bsize) >> 20 //nolint:gosec // a block size is never negative
	if free >= minMiB {
		return nil
	}
	return []checkResult{{"disk", resultFault, fmt.Sprintf("only %d MiB are free for %s", free, dir), "free some space"}}
}
