// Package journal stores a session durably: one bbolt file with its events and the host's state for it, and a write-ahead log.
package journal

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	bolt "go.etcd.io/bbolt"

	"wardcouncil.io/ward/internal/transcript"
)

const (
	// Format is the version of the file's layout.
	Format = "2"
	// formatWithoutLists holds the items of every List inside the state. The first SaveState upgrades it.
	formatWithoutLists = "1"
)

var (
	metaBucket   = []byte("meta")
	eventsBucket = []byte("events")
	keysBucket   = []byte("keys")
	formatKey    = []byte("format")
	stateKey     = []byte("state")
)

// Journal is one session's file. It is not safe for concurrent use.
type Journal struct {
	db      *bolt.DB
	wal     *wal
	lastSeq int64
	// pending holds the events that go to disk with the next write.
	pending []encodedEvent
}

// Open opens a journal, or creates it. Writes to a temporary journal need not survive a crash.
func Open(path string, isTemporary bool) (*Journal, error) {
	j := &Journal{}
	_, statErr := os.Lstat(path)
	err := recoverFromDamage(func() (err error) {
		if j.db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, NoSync: isTemporary, NoGrowSync: isTemporary}); err != nil {
			return err
		}
		if err := j.checkFormat(path); err != nil {
			return err
		}
		if j.wal, err = openWAL(j.db, path+WALSuffix); err != nil {
			return err
		}
		return j.db.View(func(tx *bolt.Tx) error {
			j.lastSeq = int64(tx.Bucket(eventsBucket).Sequence()) //nolint:gosec // a count of events
			return nil
		})
	})
	if err != nil {
		if j.db != nil {
			_ = j.db.Close()
		}
		if errors.Is(statErr, os.ErrNotExist) {
			_ = os.Remove(path) // a new file that a full disk truncated would later look like a damaged journal
		}
		return nil, fmt.Errorf("journal %s: %w", path, err)
	}
	return j, nil
}

// Remove deletes the closed journal at path, if it exists.
func Remove(path string) error {
	return errors.Join(removeIfExists(path+WALSuffix), removeIfExists(path))
}

// checkFormat returns an error for a format that this release cannot read, and initializes a new file.
func (j *Journal) checkFormat(path string) error {
	var format string
	if err := j.db.View(func(tx *bolt.Tx) error {
		if meta := tx.Bucket(metaBucket); meta != nil {
			format = string(meta.Get(formatKey))
		}
		return nil
	}); err != nil {
		return err
	}
	switch format {
	case Format, formatWithoutLists:
		return nil
	case "":
		return errors.Join(removeIfExists(path+WALSuffix), j.db.Update(createBuckets), syncDir(filepath.Dir(path)))
	}
	return fmt.Errorf("unsupported journal format %q, expected %q: upgrade Ward", format, Format)
}

func createBuckets(tx *bolt.Tx) error {
	for _, name := range [][]byte{metaBucket, eventsBucket, keysBucket} {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return tx.Bucket(metaBucket).Put(formatKey, []byte(Format))
}

// syncDir makes a new file's name as durable as its content.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// recoverFromDamage turns bbolt's panics on a damaged file into an error, so that only one session fails.
func recoverFromDamage(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the file is damaged: %v", value)
		}
	}()
	return work()
}

func (j *Journal) view(read func(*bolt.Tx) error) error {
	return recoverFromDamage(func() error { return j.db.View(read) })
}

// viewState is view for the state and the lists, which are read only from the bbolt file.
func (j *Journal) viewState(read func(*bolt.Tx) error) error {
	if err := j.wal.checkpoint(); err != nil {
		return err
	}
	return j.view(read)
}

// write stores next and the pending events, all or none.
func (j *Journal) write(next record) error {
	next.Events = j.pending
	err := j.wal.append(next)
	if err == nil {
		j.pending = nil
	}
	return err
}

// Close releases the files. Events that are not yet durable are dropped.
func (j *Journal) Close() error { return errors.Join(j.wal.close(), j.db.Close()) }

// LastSeq is the Seq of the newest event, or 0.
func (j *Journal) LastSeq() int64 { return j.lastSeq }

// FilterUnseen returns the events whose keys are neither stored nor repeated within the list.
func (j *Journal) FilterUnseen(events []transcript.Event) ([]transcript.Event, error) {
	var unseen []transcript.Event
	seenKeys := map[string]bool{}
	for _, event := range append(j.wal.listQueuedEvents(), j.pending...) {
		seenKeys[event.Key] = true
	}
	err := j.view(func(tx *bolt.Tx) error {
		for _, event := range events {
			if event.Key == "" || (!seenKeys[event.Key] && tx.Bucket(keysBucket).Get([]byte(event.Key)) == nil) {
				seenKeys[event.Key] = true
				unseen = append(unseen, event)
			}
		}
		return nil
	})
	return unseen, err
}

// Append adds the unseen events, and returns them with their Seq set. They are durable only after Sync or SaveState.
func (j *Journal) Append(events []transcript.Event) ([]transcript.Event, error) {
	events, err := j.FilterUnseen(events)
	if err != nil {
		return nil, err
	}
	encoded := make([]encodedEvent, len(events))
	for i := range events {
		events[i].Seq = j.lastSeq + int64(i) + 1
		encoded[i] = encodedEvent{Seq: events[i].Seq, Key: events[i].Key}
		if encoded[i].Data, err = json.Marshal(events[i]); err != nil {
			return nil, err
		}
	}
	j.lastSeq, j.pending = j.lastSeq+int64(len(events)), append(j.pending, encoded...)
	return events, nil
}

// Sync makes the appended events durable, all or none.
func (j *Journal) Sync() error {
	if len(j.pending) == 0 {
		return nil
	}
	return j.write(record{})
}

// Read returns the events after afterSeq, and stops once they fill maxBytes. It syncs first, so it never returns an event that a crash could lose.
func (j *Journal) Read(afterSeq int64, maxBytes int) ([]transcript.Event, error) {
	if err := j.Sync(); err != nil {
		return nil, err
	}
	var events []transcript.Event
	add := func(seq int64, data []byte) error {
		var event transcript.Event
		if err := json.Unmarshal(data, &event); err != nil {
			return fmt.Errorf("event %d is damaged: %w", seq, err)
		} else if event.Seq != seq || seq <= afterSeq {
			return fmt.Errorf("the event after %d is damaged: it is out of order", afterSeq)
		}
		events, afterSeq, maxBytes = append(events, event), seq, maxBytes-len(data)
		return nil
	}
	queued := j.wal.listQueuedEvents()
	err := j.view(func(tx *bolt.Tx) (err error) {
		cursor := tx.Bucket(eventsBucket).Cursor()
		for key, value := cursor.Seek(encodeSeq(max(afterSeq, 0) + 1)); key != nil && maxBytes > 0 && err == nil; key, value = cursor.Next() {
			err = add(int64(binary.BigEndian.Uint64(key)), value) //nolint:gosec // a count of events
		}
		return err
	})
	for _, event := range queued {
		if err == nil && maxBytes > 0 && event.Seq > afterSeq {
			err = add(event.Seq, event.Data)
		}
	}
	return events, err
}

// ForEach visits the events in (afterSeq, endSeq], in order.
func (j *Journal) ForEach(afterSeq, endSeq int64, visit func(transcript.Event)) error {
	for afterSeq < endSeq {
		events, err := j.Read(afterSeq, 64<<10)
		if err != nil || len(events) == 0 {
			return err
		}
		for _, event := range events {
			if afterSeq = event.Seq; afterSeq <= endSeq {
				visit(event)
			}
		}
	}
	return nil
}

// HasPendingEvents reports whether any appended event is not yet durable.
func (j *Journal) HasPendingEvents() bool { return len(j.pending) > 0 }

// SaveState replaces the state and applies changes, in one write with the pending events.
func (j *Journal) SaveState(state any, changes ...ListChange) (err error) {
	next := record{Changes: make([]encodedChange, len(changes))}
	for index, change := range changes {
		if next.Changes[index], err = change.encode(); err != nil {
			return err
		}
	}
	if next.State, err = json.Marshal(state); err != nil {
		return err
	}
	return j.write(next)
}

// LoadState reads the state, and leaves it as it is if none was saved.
func (j *Journal) LoadState(state any) error {
	return j.viewState(func(tx *bolt.Tx) error {
		if saved := tx.Bucket(metaBucket).Get(stateKey); saved != nil {
			return json.Unmarshal(saved, state)
		}
		return nil
	})
}

func encodeSeq(seq int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(seq)) } //nolint:gosec // never negative
