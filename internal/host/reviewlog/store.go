// Package reviewlog stores the conversations of a session's reviews: a compressed file for each, and an index.
// Writes are atomic but not synced, since no decision depends on them.
package reviewlog

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"wardcouncil.io/ward/internal/hostapi"
)

// The limits of one session's reviews.
const (
	maxReviewCount     = 200
	maxCompressedBytes = 8 << 20
)

const indexName = "index.json"

var errDamagedIndex = errors.New("the index of the stored reviews is damaged, and the next review replaces it")

// Store holds one session's reviews. It is safe for concurrent use.
type Store struct {
	dir string

	mu        sync.Mutex
	isDeleted bool
}

type index struct {
	// TotalCount counts all reviews ever stored, and generates their ids.
	TotalCount int     `json:"total"`
	Entries    []entry `json:"reviews"`
}

type entry struct {
	hostapi.ReviewSummary
	CompressedBytes int `json:"bytes"`
}

// NewStore returns the Store in dir, which is created by the first Add.
func NewStore(dir string) *Store { return &Store{dir: dir} }

func (s *Store) getPath(id string) string { return filepath.Join(s.dir, id+".json.gz") }

func (s *Store) readIndex() (stored index, err error) {
	content, err := os.ReadFile(filepath.Join(s.dir, indexName))
	if errors.Is(err, fs.ErrNotExist) {
		return stored, nil
	} else if err == nil && json.Unmarshal(content, &stored) != nil {
		return index{}, errDamagedIndex
	}
	return stored, err
}

// Add stores review under the next id, and evicts reviews beyond the limits.
func (s *Store) Add(review hostapi.Review) error {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // the level is valid
	if err := errors.Join(json.NewEncoder(writer).Encode(review.Messages), writer.Close()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, err := s.readIndex()
	if errors.Is(err, errDamagedIndex) {
		err = os.RemoveAll(s.dir) // the files cannot be found without it
	}
	if err != nil || s.isDeleted {
		return err
	}
	stored.TotalCount++
	review.ID = fmt.Sprintf("r%d", stored.TotalCount)
	stored.Entries = append(stored.Entries, entry{review.ReviewSummary, compressed.Len()})
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), os.WriteFile(s.getPath(review.ID), compressed.Bytes(), 0o600)); err != nil {
		_ = os.Remove(s.getPath(review.ID)) // a full disk leaves part of it
		return err
	}
	evictedIDs := stored.evict()
	content, _ := json.Marshal(stored) // it has only strings, numbers and times
	temporaryPath := filepath.Join(s.dir, indexName+".tmp")
	if err := os.WriteFile(temporaryPath, content, 0o600); err != nil {
		return err
	}
	err = os.Rename(temporaryPath, filepath.Join(s.dir, indexName))
	for _, id := range evictedIDs {
		err = errors.Join(err, os.Remove(s.getPath(id)))
	}
	return err
}

// evict removes entries until the limits hold, and returns their ids. It removes the oldest first, starting with those
// that are not the first report of a finding. The newest is kept.
func (i *index) evict() (ids []string) {
	totalBytes := 0
	for _, e := range i.Entries {
		totalBytes += e.CompressedBytes
	}
	for len(i.Entries) > 1 && (len(i.Entries) > maxReviewCount || totalBytes > maxCompressedBytes) {
		seenIDs := map[string]bool{}
		position := max(0, slices.IndexFunc(i.Entries[:len(i.Entries)-1], func(e entry) bool {
			seenCount := len(seenIDs)
			for _, id := range e.FindingIDs {
				seenIDs[id] = true
			}
			return len(seenIDs) == seenCount
		}))
		ids, totalBytes = append(ids, i.Entries[position].ID), totalBytes-i.Entries[position].CompressedBytes
		i.Entries = slices.Delete(i.Entries, position, position+1)
	}
	return ids
}

// List returns the stored reviews, oldest first.
func (s *Store) List() ([]hostapi.ReviewSummary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	stored, err := s.readIndex()
	summaries := []hostapi.ReviewSummary{}
	for _, e := range stored.Entries {
		summaries = append(summaries, e.ReviewSummary)
	}
	return summaries, err
}

// Read returns the review that summary, a result of List, describes.
func (s *Store) Read(summary hostapi.ReviewSummary) (hostapi.Review, error) {
	review := hostapi.Review{ReviewSummary: summary}
	content, err := os.ReadFile(s.getPath(summary.ID))
	if err != nil {
		return review, fmt.Errorf("read review %s: %w", summary.ID, err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&review.Messages)
	}
	if err != nil {
		return review, fmt.Errorf("review %s is damaged: %w", summary.ID, err)
	}
	return review, nil
}

// DeleteAll deletes the reviews. Later calls of Add store nothing.
func (s *Store) DeleteAll() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isDeleted = true
	return os.RemoveAll(s.dir)
}
