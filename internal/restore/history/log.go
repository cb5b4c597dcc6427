package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// logSuffix changes if the format does in a way that an older reader would misread.
	logSuffix = ".jsonl"
	// directoryLinkName is the symbolic link, beside a directory's logs, whose target is that directory.
	directoryLinkName = "directory"
)

// Store is the directory that holds the logs, with a subdirectory for each directory that has points.
type Store string

// NewStore returns the Store in Ward's state directory.
func NewStore(home string) Store { return Store(filepath.Join(home, "history")) }

func (s Store) getLogDirectory(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(string(s), fmt.Sprintf("%x", sum[:12]))
}

// OpenLog returns the log of session in dir, which may not exist yet.
func (s Store) OpenLog(session, dir string) *Log {
	return &Log{Session: session, Dir: dir, path: filepath.Join(s.getLogDirectory(dir), session+logSuffix)}
}

// ListLogs returns every log.
func (s Store) ListLogs() (logs []*Log, err error) {
	entries, err := os.ReadDir(string(s))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		dir, linkErr := os.Readlink(filepath.Join(string(s), entry.Name(), directoryLinkName))
		if linkErr != nil {
			continue // not a directory of logs, or one that is being created or deleted
		}
		files, _ := os.ReadDir(s.getLogDirectory(dir)) // it may have been deleted since
		for _, file := range files {
			if session, isLog := strings.CutSuffix(file.Name(), logSuffix); isLog {
				logs = append(logs, s.OpenLog(session, dir))
			}
		}
	}
	return logs, err
}

// DeleteLogs deletes the logs for which shouldDelete returns true.
func (s Store) DeleteLogs(shouldDelete func(*Log) bool) error {
	logs, err := s.ListLogs()
	for _, log := range slices.DeleteFunc(logs, func(log *Log) bool { return !shouldDelete(log) }) {
		err = errors.Join(err, os.Remove(log.path))
		parent := filepath.Dir(log.path)
		if entries, _ := os.ReadDir(parent); len(entries) == 1 {
			_ = os.Remove(filepath.Join(parent, directoryLinkName)) // the next Append creates it again
			_ = os.Remove(parent)                                   // fails if a log has been created meanwhile
		}
	}
	return err
}

// Log is the records of one session in one directory, as lines of JSON. The daemon appends points, and the process that
// performs an undo appends that. It is safe for concurrent use.
type Log struct {
	Session, Dir string
	path         string

	mu sync.Mutex
	// records are those in the first offset bytes of the file.
	records Records
	offset  int64
}

// GetModificationTime returns the time of the last Append, or zero if there is none.
func (l *Log) GetModificationTime() time.Time {
	info, err := os.Stat(l.path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Append adds record with one write.
func (l *Log) Append(record Record) error {
	line, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(l.Dir, filepath.Join(filepath.Dir(l.path), directoryLinkName)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	// The leading newline ends a line that a power failure or a full disk has truncated.
	_, err = file.Write(slices.Concat([]byte("\n"), line, []byte("\n")))
	return errors.Join(err, file.Close())
}

// Read returns the records, which the caller must not modify. It parses only the lines that are new since the last call,
// and skips those that are damaged.
func (l *Log) Read() (Records, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		l.records, l.offset = nil, 0
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.Seek(l.offset, io.SeekStart); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	if end := bytes.LastIndexByte(content, '\n') + 1; !json.Valid(content[end:]) { // the last line is still being written
		content = content[:end]
	}
	l.offset += int64(len(content))
	for line := range bytes.Lines(content) {
		record := Record{Session: l.Session, Dir: l.Dir}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) == 0 || json.Unmarshal(line, &record) != nil || !record.isValid() {
			continue
		}
		if previous, isFound := l.records.FindLastPoint(); isFound && record.Undo == nil {
			record.Follow(previous)
		}
		l.records = append(l.records, record)
	}
	return slices.Clip(l.records), nil
}

func (r Record) isValid() bool {
	return r.Point != "" && !slices.ContainsFunc(r.ListAllChanges(), func(change Change) bool { return !filepath.IsLocal(string(change.Path)) })
}

// Release frees the parsed records.
func (l *Log) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records, l.offset = nil, 0
}
