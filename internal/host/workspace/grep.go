package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"golang.org/x/sys/unix"
)

const maxGrepWidth = 300

// grep matches only masked text, so that no pattern can reveal anything about a secret.
func (w *Workspace) grep(ctx context.Context, pattern, requestedPath string) (string, error) {
	regex, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	target, err := w.locate(requestedPath)
	if err != nil {
		return "", err
	}
	filter := compilePrefilter(pattern)
	return w.search(ctx, target, func(scratch *buffers, fileBatch *batch, name string) ([]string, error) {
		fd, err := openAt(fileBatch.fd, name, 0)
		if err != nil {
			return nil, err
		}
		text, err := scratch.readText(fd)
		_ = unix.Close(fd) // The file was only read.
		if errors.Is(err, errBinary) && target.isDir {
			return nil, nil
		}
		if err != nil || !filter.canMatch(text) {
			return nil, err
		}
		var matches []string
		for i, line := range w.splitMaskedLines(filepath.Join(fileBatch.dir, name), text) {
			if len(matches) > maxMatches {
				break
			}
			if !filter.canMatch([]byte(line)) {
				continue
			}
			if match := regex.FindStringIndex(line); match != nil {
				path := w.masker.MaskText(filepath.Join(fileBatch.dir, name))
				matches = append(matches, fmt.Sprintf("%s:%d:%s", path, i+1, truncateLine(line, match[0], maxGrepWidth)))
			}
		}
		return matches, nil
	})
}
