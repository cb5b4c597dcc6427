package markdown

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/memory"
)

const lockRetryInterval = 5 * time.Millisecond

var errConcurrentEdit = errors.New("lessons file was modified concurrently")

// lockedFile is the lessons file, with an exclusive flock held.
type lockedFile struct {
	root *os.Root
	file *os.File
	info fs.FileInfo
	text string
}

// Store implements memory.Engine. It only appends, so that it cannot undo an edit.
func (e *Engine) Store(ctx context.Context, scope memory.Scope, lesson memory.Lesson) error {
	return e.editWithRetry(ctx, scope.Dir, true, func(l lockedFile) error {
		if slices.ContainsFunc(parseEntries(l.text), func(e entry) bool { return e.ID == memory.ComputeID(lesson.Text) }) {
			return nil
		}
		addition := formatEntry(lesson)
		if l.text != "" && !strings.HasSuffix(l.text, "\n") {
			addition = "\n\n" + addition
		}
		if strings.Contains(l.text, "\r\n") {
			addition = strings.ReplaceAll(addition, "\n", "\r\n")
		}
		if _, err := l.file.WriteString(addition); err != nil {
			return errors.Join(err, l.file.Truncate(l.info.Size())) // a truncated lesson can have the opposite meaning
		}
		if currentInfo, err := l.root.Lstat(e.file); err != nil || !os.SameFile(currentInfo, l.info) {
			return errConcurrentEdit
		}
		return l.file.Sync()
	})
}

// Forget implements memory.Engine. All other bytes of the file stay as they are.
func (e *Engine) Forget(ctx context.Context, scope memory.Scope, lesson memory.Lesson) error {
	if scope.WorktreeDir != "" {
		if err := e.Forget(ctx, memory.Scope{Dir: scope.WorktreeDir}, lesson); err != nil {
			return err
		}
	}
	return e.editWithRetry(ctx, scope.Dir, false, func(l lockedFile) error {
		text, entries := l.text, parseEntries(l.text)
		for _, entry := range slices.Backward(entries) {
			if entry.ID == memory.ComputeID(lesson.Text) {
				text = text[:entry.start] + text[entry.end:]
			}
		}
		if text != l.text {
			return e.replaceFile(l, text)
		}
		// Keep an entry that a user edited, but do not report the lesson as forgotten.
		if hasEditedEntry(entries, lesson) {
			return memory.ErrReworded
		}
		return nil
	})
}

// hasEditedEntry reports whether one of entries is lesson, reworded or with text added.
func hasEditedEntry(entries []entry, lesson memory.Lesson) bool {
	return slices.ContainsFunc(entries, func(e entry) bool {
		return e.Time.Equal(lesson.Time) && (memory.IsDuplicate(lesson.Text, e.Text) || memory.IsDuplicate(e.Text, lesson.Text))
	})
}

func (e *Engine) replaceFile(l lockedFile, text string) error {
	tempFile := e.file + ".tmp"
	_ = l.root.Remove(tempFile) // a crash may have left one
	file, err := l.root.OpenFile(tempFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, l.info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	err = errors.Join(err, file.Chmod(l.info.Mode().Perm()), file.Sync(), file.Close())
	if currentInfo, _ := l.root.Lstat(e.file); err == nil && !isUnchanged(currentInfo, l.info) {
		err = errConcurrentEdit
	}
	if err != nil {
		return errors.Join(err, l.root.Remove(tempFile))
	}
	return l.root.Rename(tempFile, e.file)
}

// editWithRetry runs edit under the file lock. It retries if the lock is held, or if an editor, which takes no lock, modified
// the file.
func (e *Engine) editWithRetry(ctx context.Context, dir string, create bool, edit func(lockedFile) error) error {
	for {
		err := e.editOnce(dir, create, edit)
		if !errors.Is(err, errConcurrentEdit) && !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for exclusive access to %s: %w", e.file, ctx.Err())
		case <-time.After(lockRetryInterval):
		}
	}
}

func (e *Engine) editOnce(dir string, create bool, edit func(lockedFile) error) error {
	root, files, err := e.openWorkspace(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if !create && files[len(files)-1] == nil {
		return nil
	}
	if err := root.MkdirAll(Directory, 0o755); err != nil {
		return err
	}
	l := lockedFile{root: root}
	if l.file, err = root.OpenFile(e.file, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644); err != nil {
		return err
	}
	defer func() { _ = l.file.Close() }()
	if err := unix.Flock(int(l.file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return err
	}
	if l.info, err = l.file.Stat(); err != nil {
		return err
	}
	if currentInfo, _ := root.Lstat(e.file); !isUnchanged(currentInfo, l.info) {
		return errConcurrentEdit
	}
	data, err := io.ReadAll(l.file)
	if l.text = string(data); err != nil {
		return err
	}
	if strings.ContainsRune(l.text, 0) {
		return fmt.Errorf("%s is not UTF-8: save it as UTF-8, so that Ward can change it", e.file)
	}
	return edit(l)
}
