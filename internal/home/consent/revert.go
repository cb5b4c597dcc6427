package consent

import (
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"slices"

	"wardcouncil.io/ward/internal/home"
)

// getConfirmationPath returns the file with the digest of the last version that is known not to be an agent's.
func getConfirmationPath(dir home.Dir) string { return GetPath(dir) + ".confirmed" }

func computeFileDigest(dir home.Dir) string {
	text, _ := os.ReadFile(GetPath(dir)) // a missing file grants as much as an empty one
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Confirm records that the present grants are the owner's, as when they were given in a terminal.
func Confirm(dir home.Dir) error {
	return os.WriteFile(getConfirmationPath(dir), []byte(computeFileDigest(dir)), 0o600)
}

// IsConfirmed reports whether the grants are unchanged since the last Confirm.
func IsConfirmed(dir home.Dir) bool {
	digest, _ := os.ReadFile(getConfirmationPath(dir)) // without it, nothing is confirmed
	return string(digest) == computeFileDigest(dir)
}

// Revert removes what has been granted since earlier, and restores its projects and checks, whose removal would loosen a
// Policy. Other revocations stay. It reports whether it has changed the file.
func Revert(dir home.Dir, earlier Grants) (isChanged bool, err error) {
	err = withLock(dir, func() error {
		reverted := earlier
		if current, err := Read(dir); err == nil { // an invalid file is replaced whole
			reverted.Directories, reverted.Remotes = intersect(earlier.Directories, current.Directories), intersect(earlier.Remotes, current.Remotes)
			reverted.Commands, reverted.Providers = intersect(earlier.Commands, current.Commands), intersect(earlier.Providers, current.Providers)
			reverted.Outcomes, reverted.FindingText = intersect(earlier.Outcomes, current.Outcomes), intersect(earlier.FindingText, current.FindingText)
			if reflect.DeepEqual(reverted, current) {
				return nil
			}
		}
		if err := writeGrants(dir, reverted); err != nil {
			return err
		}
		isChanged = true
		return Confirm(dir) // another session must not take this change for its agent's
	})
	return isChanged, err
}

func intersect[T any](first, second []T) (common []T) {
	for _, item := range first {
		if slices.ContainsFunc(second, func(other T) bool { return reflect.DeepEqual(item, other) }) {
			common = append(common, item)
		}
	}
	return common
}
