package restore

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/diff"
)

// maxInputBytes bounds the content that ReadInputs holds in memory.
const maxInputBytes = 64 << 20

// ReadInputs returns both unmasked versions of each of c.Changes. It skips private changes, and does not read the files
// that a diff only lists.
func (c *Comparison) ReadInputs(ctx context.Context) ([]diff.Input, error) {
	readers := [2]*objectReader{c.From.root.store.newObjectReader(ctx), c.To.root.store.newObjectReader(ctx)}
	defer readers[0].close()
	defer readers[1].close()
	inputs, totalBytes := []diff.Input{}, 0
	for _, change := range excludePrivate(c.Changes) {
		input := diff.Input{Path: change.Path, Status: diff.Status(change.Status), Note: change.describeMode(), Omission: diff.ClassifyPath(change.Path)}
		if input.Omission == "" && totalBytes > maxInputBytes {
			input.Omission = diff.OverLimit
		}
		var texts [2]string
		for side, version := range []FileVersion{change.Before, change.After} {
			if input.Omission != "" || version.Mode == filemode.Empty {
				continue
			} else if version.Mode == filemode.Submodule {
				texts[side] = "Subproject commit " + version.ID
				continue
			}
			buffer := &limitedBuffer{limit: diff.MaxFileBytes}
			if err := readers[side].copyObject(buffer, version.ID); errors.Is(err, errTooLarge) {
				input.Omission = diff.TooLarge
			} else if err != nil {
				return nil, fmt.Errorf("read a version of %q: %w", change.Path, err)
			}
			texts[side] = string(buffer.content)
		}
		if input.Omission == "" {
			input.Before, input.After, totalBytes = texts[0], texts[1], totalBytes+len(texts[0])+len(texts[1])
		}
		inputs = append(inputs, input)
	}
	return inputs, ctx.Err()
}

// describeMode describes a change of the file's type or permissions, or returns "".
func (c Change) describeMode() string {
	switch before, after := c.Before.Permissions, c.After.Permissions; {
	case c.Status == Modified && c.Before.Mode != c.After.Mode:
		return fmt.Sprintf("mode %o became %o", uint32(c.Before.Mode), uint32(c.After.Mode))
	case before != after && before != 0 && after != 0:
		return fmt.Sprintf("permissions %o became %o", uint32(before), uint32(after))
	case c.After.Mode == filemode.Symlink:
		return "a symbolic link"
	}
	return ""
}
