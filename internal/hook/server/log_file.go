package server

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	// maxReadBytes limits how much of a log one call reads, since the agent is blocked.
	maxReadBytes = 4 << 20
	// replayBytes is how much of a log before the cursor is parsed again, to rebuild a Follower's state.
	replayBytes = 512 << 10
	// checksumBytes is the length of the text that hostapi.LogPosition.Checksum covers.
	checksumBytes = 1 << 10
	// maxTrackedCalls limits the length of logFile.calls.
	maxTrackedCalls = 64
)

// logFile reads one log of an agent incrementally. Only position is durable.
type logFile struct {
	position hostapi.LogPosition
	follower transcript.Follower
	// calls are the newest tool calls that were read.
	calls []loggedCall
}

type loggedCall struct {
	transcript.Event
	hasResult bool
}

// logChunk is the result of one read.
type logChunk struct {
	events []transcript.Event
	// isTruncated is true if the text before events exceeded maxReadBytes, and was skipped.
	isTruncated bool
	// isReread is true if the file had been rewritten, so events may have been read before.
	isReread bool
}

// read parses the complete lines after f.position. The path may differ between calls, since an agent may move its log.
func (f *logFile) read(path string, format *transcript.Format) (chunk logChunk, err error) {
	if path == "" {
		return chunk, errors.New("hook input has no transcript_path")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) //nolint:gosec // the agent names its own file; a pipe must not block
	if err != nil {
		return chunk, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return chunk, errors.Join(err, fs.ErrInvalid)
	}
	if position, err := readPosition(file, f.position.Offset); err != nil || position != f.position {
		*f, chunk.isReread = logFile{}, true
	}
	if f.follower == nil {
		replayed, _, err := readLines(file, 0, f.position.Offset, replayBytes)
		if err != nil {
			return chunk, err
		}
		f.follower = format.NewFollower()
		f.parseLines(replayed)
	}
	text, end, err := readLines(file, f.position.Offset, info.Size(), maxReadBytes)
	if err != nil || end == f.position.Offset {
		return chunk, err
	}
	position, err := readPosition(file, end)
	if err != nil {
		return chunk, err
	}
	chunk.events, chunk.isTruncated = f.parseLines(text), end-int64(len(text)) > f.position.Offset
	f.position = position
	return chunk, nil
}

// readLines returns the complete lines among the last limit bytes of [start, end), and the offset after them.
func readLines(file *os.File, start, end, limit int64) (text []byte, nextOffset int64, err error) {
	from := max(start, end-limit)
	text = make([]byte, max(0, end-from))
	if _, err := io.ReadFull(io.NewSectionReader(file, from, int64(len(text))), text); err != nil {
		return nil, start, err
	}
	if text = text[:bytes.LastIndexByte(text, '\n')+1]; len(text) == 0 {
		return nil, start, nil
	}
	nextOffset = from + int64(len(text))
	if from > start {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text, nextOffset, nil
}

func readPosition(file *os.File, offset int64) (hostapi.LogPosition, error) {
	text := make([]byte, min(max(0, offset), checksumBytes))
	_, err := file.ReadAt(text, offset-int64(len(text)))
	return hostapi.LogPosition{Offset: offset, Checksum: crc32.ChecksumIEEE(text)}, err
}

// parseLines returns the events of text. One without a key gets that of its record, so reading it again adds nothing.
func (f *logFile) parseLines(text []byte) (events []transcript.Event) {
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		for _, record := range transcript.SplitRecords(line) {
			parsed, err := f.follower.ParseLine(record)
			if err != nil {
				parsed = []transcript.Event{transcript.NewUnreadableRecordEvent(record, err)}
			}
			for index, event := range parsed {
				if event.Key == "" {
					event.Key = fmt.Sprintf("record/%.12x/%d", sha256.Sum256(record), index)
				}
				f.trackCall(event)
				events = append(events, event)
			}
		}
	}
	return events
}

func (f *logFile) trackCall(event transcript.Event) {
	switch event.Type {
	case transcript.ToolCall:
		f.calls = append(f.calls[max(0, len(f.calls)+1-maxTrackedCalls):], loggedCall{Event: event})
	case transcript.ToolResult:
		if index := slices.IndexFunc(f.calls, func(call loggedCall) bool { return call.ID == event.ID }); index >= 0 {
			f.calls[index] = loggedCall{transcript.Event{ID: event.ID}, true}
		}
	default:
	}
}

func (f *logFile) hasResult(callID string) bool {
	return slices.ContainsFunc(f.calls, func(call loggedCall) bool { return call.ID == callID && call.hasResult })
}

// listPendingCalls returns the tool calls that have no result in the log yet, oldest first.
func (f *logFile) listPendingCalls() (pending []transcript.Event) {
	for _, call := range f.calls {
		if !call.hasResult {
			pending = append(pending, call.Event)
		}
	}
	return pending
}

// flush returns the events that the Follower buffers.
func (f *logFile) flush() []transcript.Event {
	if f.follower == nil {
		return nil
	}
	return f.follower.Flush()
}
