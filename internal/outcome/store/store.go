// Package store keeps outcome.Records in files, one for each session and day, so that they outlive the journals.
// Only the daemon writes. Any process may read, since each file is replaced atomically.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/outcome"
)

// unpublishedMarker exists in a day's directory while the cluster lacks a change of its shared records.
const unpublishedMarker = "unpublished"

// File is the content of outcomes/DAY/KEY.json. Its JSON is a stored format.
type File struct {
	Record outcome.Record `json:"record"`
	// Shared is Record as it was when its session was last shared with the cluster that SharedWith identifies.
	Shared     outcome.Record `json:"shared,omitzero"`
	SharedWith string         `json:"sharedWith,omitempty"`
}

// Store is the directory outcomes. It is safe for concurrent use.
type Store struct {
	dir string

	mu sync.Mutex
	// revisions counts the changes of shared records, for each day that has an unpublishedMarker.
	revisions      map[string]int64
	hasReadMarkers bool
}

// New returns the Store of ward. It touches no file.
func New(ward home.Dir) *Store {
	return &Store{dir: ward.Path("outcomes"), revisions: map[string]int64{}}
}

// Put merges record into its file. If cluster is not empty, it also merges it into what is shared with that cluster.
func (s *Store) Put(record outcome.Record, cluster string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	dayDir := filepath.Join(s.dir, record.Day)
	path := filepath.Join(dayDir, record.Key+".json")
	previous, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var file File
	if json.Unmarshal(previous, &file) != nil {
		file = File{} // the journal replaces a damaged file
	}
	file.Record = outcome.MergeRecords(file.Record, record)
	if cluster != "" {
		if file.SharedWith != cluster {
			file.Shared = outcome.Record{}
		}
		file.Shared, file.SharedWith = outcome.MergeRecords(file.Shared, record), cluster
	}
	current, err := json.Marshal(file)
	if err != nil || bytes.Equal(current, previous) {
		return err
	}
	if err := os.MkdirAll(dayDir, 0o700); err != nil {
		return err
	}
	if cluster != "" {
		s.revisions[record.Day]++
		if err := os.WriteFile(filepath.Join(dayDir, unpublishedMarker), nil, 0o600); err != nil {
			return err
		}
	}
	return renameio.WriteFile(path, current, 0o600)
}

func (s *Store) listDays() (days []string, err error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if _, err := time.Parse(time.DateOnly, entry.Name()); err == nil {
			days = append(days, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return days, err
}

// readDay returns the files that it can read, and an error for the others.
func (s *Store) readDay(day string) (files []File, err error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, day))
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		var file File
		path := filepath.Join(s.dir, day, entry.Name())
		readErr := ReadJSON(path, &file)
		if readErr == nil && file.Record.Day != day {
			readErr = fmt.Errorf("%s has the day %q, expected %q", path, file.Record.Day, day)
		}
		if readErr != nil {
			err = errors.Join(err, readErr)
			continue
		}
		files = append(files, file)
	}
	return files, err
}

// List returns the records of period that it can read, and an error that names the other files.
func (s *Store) List(period outcome.Period) (records []outcome.Record, err error) {
	days, err := s.listDays()
	for _, day := range days {
		if !period.Contains(day) {
			continue
		}
		files, readErr := s.readDay(day)
		err = errors.Join(err, readErr)
		for _, file := range files {
			records = append(records, file.Record)
		}
	}
	return records, err
}

// ListUnpublishedDays returns the days whose shared records have changed since MarkPublished, oldest first.
// Only its first call reads the directory.
func (s *Store) ListUnpublishedDays() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasReadMarkers {
		days, err := s.listDays()
		if err != nil {
			return nil, err
		}
		for _, day := range days {
			if _, err := os.Lstat(filepath.Join(s.dir, day, unpublishedMarker)); err == nil {
				s.revisions[day]++
			}
		}
		s.hasReadMarkers = true
	}
	return slices.Sorted(maps.Keys(s.revisions)), nil
}

// ListShared is List for what is shared with cluster on day. revision is for MarkPublished.
func (s *Store) ListShared(day, cluster string) (records []outcome.Record, revision int64, err error) {
	s.mu.Lock()
	revision = s.revisions[day]
	s.mu.Unlock()
	files, err := s.readDay(day)
	for _, file := range files {
		if file.SharedWith == cluster {
			records = append(records, file.Shared)
		}
	}
	return records, revision, err
}

// MarkPublished records that the cluster has the day's records as of revision. It does nothing if they have changed since.
func (s *Store) MarkPublished(day string, revision int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revisions[day] != revision {
		return nil
	}
	delete(s.revisions, day)
	return os.RemoveAll(filepath.Join(s.dir, day, unpublishedMarker))
}

// Prune deletes the days before firstDay.
func (s *Store) Prune(firstDay string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	days, err := s.listDays()
	for _, day := range days {
		if day < firstDay {
			delete(s.revisions, day)
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, day)))
		}
	}
	return err
}

// ReadJSON decodes the file at path into value, which a missing file leaves unchanged.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), value); err != nil {
		return fmt.Errorf("cannot parse %s: %w", path, err)
	}
	return nil
}

// WriteJSON atomically replaces the file at path with value.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}
