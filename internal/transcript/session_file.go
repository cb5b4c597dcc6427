package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/transform"

	"wardcouncil.io/ward/internal/textutil"
)

// maxFileBytes limits the decompressed size of a session file.
const maxFileBytes = 1 << 30

var zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}

// newTextReader returns a reader of the decompressed, decoded text of file. DSH stores a session as a sequence of zstd frames.
func newTextReader(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	file = buffered
	if start, _ := buffered.Peek(len(zstdMagic)); bytes.Equal(start, zstdMagic) { // the next Read returns the same error
		frames, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1)) // starts no goroutine, so needs no Close
		if err != nil {
			return nil, err
		}
		file = frames
	}
	return io.LimitReader(transform.NewReader(file, textutil.NewDecoder()), maxFileBytes), nil
}

// readText returns the text of file. truncated is true if its last zstd frame is incomplete.
func readText(file io.Reader) (text []byte, truncated bool, err error) {
	stream, err := newTextReader(file)
	if err != nil {
		return nil, false, err
	}
	text, err = io.ReadAll(stream)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return text, true, nil
	case len(text) == maxFileBytes:
		return nil, false, errors.New("decompressed text exceeds the limit of 1 GiB")
	}
	return text, false, err
}

// ReadSessionDirectory reads file up to the first record with a working directory, and returns that directory. It
// returns "" for a subagent's session, or if no record has one.
func (f *Format) ReadSessionDirectory(file io.Reader) string {
	stream, err := newTextReader(file)
	if err != nil {
		return ""
	}
	for lines := bufio.NewReader(stream); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		for _, record := range SplitRecords(line) {
			if dir, isSubagent := f.readOrigin(record); isSubagent {
				return ""
			} else if dir != "" {
				return dir
			}
		}
	}
	return ""
}
