package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/textutil"
)

const (
	// maxFileSize limits the work for one file, which is always masked in full.
	maxFileSize = 16 << 20
	readSize    = 64 << 10
)

var (
	errBinary   = errors.New("a binary file")
	errTooLarge = fmt.Errorf("larger than %d MiB", maxFileSize>>20)
)

// buffers are reused across files.
type buffers struct{ raw, text []byte }

// readText reads fd as UTF-8. The result is valid until the next call.
func (b *buffers) readText(fd int) ([]byte, error) {
	b.raw = b.raw[:0]
	for {
		b.raw = slices.Grow(b.raw, readSize)
		before := len(b.raw)
		n, err := unix.Read(fd, b.raw[before:before+readSize])
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return nil, err
		case n == 0:
			return b.decode()
		case before+n > maxFileSize:
			return nil, errTooLarge
		}
		b.raw = b.raw[:before+n]
		// Detect a large binary file from its first block.
		if before == 0 && n == readSize {
			if _, err := b.decode(); err != nil {
				return nil, err
			}
		}
	}
}

func (b *buffers) decode() (text []byte, err error) {
	if b.text, _, err = transform.Append(textutil.NewDecoder(), b.text[:0], b.raw); err != nil {
		return nil, err
	}
	if bytes.IndexByte(b.text, 0) >= 0 {
		return nil, errBinary
	}
	return b.text, nil
}

// loadFile returns a file's masked lines. Masking precedes truncation, so that no partial secret remains.
func (w *Workspace) loadFile(requestedPath string) (path string, lines []string, err error) {
	target, err := w.locate(requestedPath)
	if err != nil {
		return "", nil, err
	}
	if target.isDir {
		return "", nil, newPathError(requestedPath, errors.New("a folder; list it with glob"))
	}
	file, err := w.root.OpenFile(target.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", nil, newPathError(requestedPath, err)
	}
	defer func() { _ = file.Close() }()
	text, err := new(buffers).readText(int(file.Fd()))
	if err != nil {
		return "", nil, newPathError(requestedPath, err)
	}
	return target.path, w.splitMaskedLines(target.path, text), nil
}

func (w *Workspace) splitMaskedLines(path string, text []byte) []string {
	var lines []string
	for line := range strings.Lines(w.masker.MaskFile(path, strings.ToValidUTF8(string(text), "\uFFFD"))) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// truncateLine shortens line to about width bytes around offset.
func truncateLine(line string, offset, width int) string {
	if len(line) <= width {
		return line
	}
	start := min(max(offset-width/3, 0), len(line)-width)
	text := strings.ToValidUTF8(line[start:start+width], "")
	if start > 0 {
		text = "…" + text
	}
	if start+width < len(line) {
		text += "…"
	}
	return text
}
