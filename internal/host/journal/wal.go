package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"
)

const (
	// WALSuffix is appended to a journal's path to name its write-ahead log, which exists while it is open or after a crash.
	WALSuffix = ".wal"
	// checkpointDelay is how long a record may stay out of the bbolt file, where a power failure would lose it.
	checkpointDelay = 200 * time.Millisecond
	// A log of truncateBytes is emptied once all its records are in the bbolt file. At maxWALBytes, a write waits for that.
	truncateBytes, maxWALBytes = 1 << 20, 16 << 20
)

// checkpointKey holds the number of the last record that the bbolt file has.
var checkpointKey = []byte("checkpoint")

// record is one atomic write: a line of JSON in the log.
type record struct {
	// Number counts the journal's records from 1.
	Number  uint64          `json:"number"`
	Events  []encodedEvent  `json:"events,omitempty"`
	State   json.RawMessage `json:"state,omitempty"`
	Changes []encodedChange `json:"changes,omitempty"`
}

type encodedEvent struct {
	Seq  int64           `json:"seq"`
	Key  string          `json:"key,omitempty"`
	Data json.RawMessage `json:"data"`
}

func (r record) apply(tx *bolt.Tx) (err error) {
	meta, events := tx.Bucket(metaBucket), tx.Bucket(eventsBucket)
	events.FillPercent = 1 // keys only grow
	for _, event := range r.Events {
		err = errors.Join(err, events.Put(encodeSeq(event.Seq), event.Data), events.SetSequence(uint64(event.Seq))) //nolint:gosec // never negative
		if event.Key != "" {
			err = errors.Join(err, tx.Bucket(keysBucket).Put([]byte(event.Key), encodeSeq(event.Seq)))
		}
	}
	for _, change := range r.Changes {
		err = errors.Join(err, change.apply(tx))
	}
	if r.State != nil {
		err = errors.Join(err, meta.Put(formatKey, []byte(Format)), meta.Put(stateKey, r.State))
	}
	return errors.Join(err, meta.Put(checkpointKey, strconv.AppendUint(nil, r.Number, 10)))
}

// wal keeps the two fsyncs of a bbolt transaction off the agent's path. A record survives the end of the process once it is
// appended to the log. A checkpoint in the background moves it into the bbolt file, where it also survives a power failure.
type wal struct {
	db   *bolt.DB
	path string
	// checkpointMu serializes checkpoints, and is acquired before mu.
	checkpointMu sync.Mutex

	mu sync.Mutex
	// file is nil until the first record.
	file       *os.File
	size       int64
	lastNumber uint64
	// queue holds the records that the bbolt file may lack.
	queue []record
	// timer is nil unless a checkpoint is scheduled.
	timer *time.Timer
	// hasFailed is true if the last checkpoint failed.
	hasFailed bool
}

// openWAL moves the records that a crash left in the log at path into db.
func openWAL(db *bolt.DB, path string) (*wal, error) {
	w := &wal{db: db, path: path}
	content, err := os.ReadFile(path) //nolint:gosec // in Ward's state directory
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if err := db.View(func(tx *bolt.Tx) error {
		w.lastNumber, _ = strconv.ParseUint(string(tx.Bucket(metaBucket).Get(checkpointKey)), 10, 64) // absent before the first checkpoint
		return nil
	}); err != nil || content == nil {
		return w, err
	}
	// A crash may truncate the last line, and a power failure may lose any line.
	for line := range bytes.Lines(content) {
		var next record
		if json.Unmarshal(line, &next) == nil && next.Number == w.lastNumber+1 {
			w.queue, w.lastNumber = append(w.queue, next), next.Number
		}
	}
	return w, w.close()
}

// append writes next to the log, and schedules a checkpoint.
func (w *wal) append(next record) (err error) {
	w.mu.Lock()
	mustCheckpoint := w.hasFailed || w.size > maxWALBytes
	w.mu.Unlock()
	if mustCheckpoint {
		if err := w.checkpoint(); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		if w.file, err = os.OpenFile(w.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
			return err
		}
	}
	next.Number = w.lastNumber + 1
	out := io.NewOffsetWriter(w.file, w.size)
	if err := json.NewEncoder(out).Encode(next); err != nil {
		return errors.Join(err, w.file.Truncate(w.size))
	}
	written, err := out.Seek(0, io.SeekCurrent)
	w.size, w.lastNumber, w.queue = w.size+written, next.Number, append(w.queue, next)
	if w.timer == nil {
		w.timer = time.AfterFunc(checkpointDelay, func() { _ = w.checkpoint() }) // the next append reports an error
	}
	return err
}

// listQueuedEvents returns the events that the bbolt file may lack. Call it before the transaction that reads the others.
func (w *wal) listQueuedEvents() (events []encodedEvent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, queued := range w.queue {
		events = append(events, queued.Events...)
	}
	return events
}

// checkpoint moves the queued records into the bbolt file.
func (w *wal) checkpoint() error {
	w.checkpointMu.Lock()
	defer w.checkpointMu.Unlock()
	w.mu.Lock()
	records := w.queue
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	w.mu.Unlock()
	if len(records) == 0 {
		return nil
	}
	err := recoverFromDamage(func() error {
		return w.db.Update(func(tx *bolt.Tx) (err error) {
			for _, queued := range records {
				err = errors.Join(err, queued.apply(tx))
			}
			return err
		})
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.hasFailed = err != nil; w.hasFailed {
		return err
	}
	if w.queue = slices.Clone(w.queue[len(records):]); len(w.queue) == 0 && w.size > truncateBytes && w.file.Truncate(0) == nil {
		w.size = 0
	}
	return nil
}

// close removes the log, unless it has records that could not be moved. No append may be in progress.
func (w *wal) close() error {
	err := w.checkpoint()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue = nil; w.file != nil {
		err = errors.Join(err, w.file.Close())
	}
	if w.file = nil; err != nil {
		return err
	}
	return removeIfExists(w.path)
}

func removeIfExists(path string) error {
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
