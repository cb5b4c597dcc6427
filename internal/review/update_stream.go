package review

import (
	"context"
	"slices"
	"sync"

	"wardcouncil.io/ward/internal/link"
)

// maxBufferedUpdates bounds the updates that a stream retains for workers that lag behind.
const maxBufferedUpdates = 32

// updateStream reads a journal for the workers that share a segmentPolicy. It reads only when one of them is idle, and
// evicts old updates, so its memory does not grow with the journal or with a stalled worker.
type updateStream struct {
	host  link.Host
	lease link.Lease
	// subscriberCount is guarded by Supervisor.mu.
	subscriberCount int

	mu        sync.Mutex
	segmenter *segmenter
	updates   []*update
	// evictedSeq is the endSeq of the newest evicted update.
	evictedSeq int64
	// readDone is closed when the current read ends. It is nil if no read is in progress.
	readDone chan struct{}
}

// streamSnapshot is the part of an updateStream after a worker's cursor.
type streamSnapshot struct {
	updates []*update
	// readSeq and skippableSeq are the segmenter's.
	readSeq, skippableSeq int64
}

// getSnapshot returns the updates after cursor, and false if any of them has been evicted.
func (f *updateStream) getSnapshot(cursor int64) (streamSnapshot, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	v := streamSnapshot{readSeq: f.segmenter.readSeq, skippableSeq: f.segmenter.skippableSeq}
	if i := slices.IndexFunc(f.updates, func(u *update) bool { return u.endSeq > cursor }); i >= 0 {
		v.updates = slices.Clone(f.updates[i:])
	}
	return v, cursor >= f.evictedSeq
}

// readNextBatch waits for the events after read. The caller must have processed all earlier events.
func (f *updateStream) readNextBatch(ctx context.Context, read int64) error {
	f.mu.Lock()
	if f.segmenter.readSeq > read {
		f.mu.Unlock()
		return nil
	}
	if other := f.readDone; other != nil {
		f.mu.Unlock()
		select {
		case <-other:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	f.readDone = make(chan struct{})
	f.evictUpdates()
	f.mu.Unlock()

	batch, err := f.host.ReadEvents(ctx, link.ReadRequest{Lease: f.lease, AfterSeq: read})

	f.mu.Lock()
	defer f.mu.Unlock()
	for _, event := range batch.Events {
		f.updates = append(f.updates, f.segmenter.addEvent(event)...)
	}
	close(f.readDone)
	f.readDone = nil
	return err
}

// evictUpdates retains at most maxBufferedUpdates, and only those of the last two transcripts.
func (f *updateStream) evictUpdates() {
	for len(f.updates) > maxBufferedUpdates || (len(f.updates) > 0 && f.updates[0].resetCount < f.segmenter.last.resetCount-1) {
		f.evictedSeq = f.updates[0].endSeq
		f.updates = slices.Delete(f.updates, 0, 1)
	}
}

// subscribeToUpdates moves a worker from current, which may be nil, to the oldest stream with policy that has all
// updates after cursor. If there is none it creates one, which the worker leaves once it has caught up.
func (s *Supervisor) subscribeToUpdates(current *updateStream, policy segmentPolicy, cursor int64) (*updateStream, streamSnapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.unsubscribe(current)
	for _, f := range s.streams {
		if v, ok := f.getSnapshot(cursor); ok && f.segmenter.policy == policy {
			f.subscriberCount++
			return f, v
		}
	}
	f := &updateStream{host: s.host, lease: s.session.Lease, segmenter: newSegmenter(policy), subscriberCount: 1}
	s.streams = append(s.streams, f)
	return f, streamSnapshot{}
}

// unsubscribe removes f once it has no subscribers. The caller must hold s.mu.
func (s *Supervisor) unsubscribe(f *updateStream) {
	if f != nil {
		f.subscriberCount--
		s.streams = slices.DeleteFunc(s.streams, func(f *updateStream) bool { return f.subscriberCount == 0 })
	}
}
