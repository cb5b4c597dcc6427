package harness

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"sync"
	"time"
)

var markerPattern = regexp.MustCompile(`mark_[0-9]+_`)

// Stopwatch measures the latency of texts through Ward, each identified by a marker in it. The zero value is usable.
type Stopwatch struct {
	mu          sync.Mutex
	markerCount int
	startTimes  map[string]time.Time
	times       Timings
}

// NewMarker returns a unique marker.
func (s *Stopwatch) NewMarker() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.markerCount++
	return fmt.Sprintf("mark_%d_", s.markerCount)
}

// Start starts the timer of marker, and returns marker.
func (s *Stopwatch) Start(marker string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.startTimes == nil {
		s.startTimes = map[string]time.Time{}
	}
	s.startTimes[marker] = time.Now()
	return marker
}

// Stop stops the running timer of each marker in text.
func (s *Stopwatch) Stop(text []byte) {
	arrived, markers := time.Now(), markerPattern.FindAll(text, -1)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, marker := range markers {
		if start, running := s.startTimes[string(marker)]; running {
			s.times = append(s.times, arrived.Sub(start))
			delete(s.startTimes, string(marker))
		}
	}
}

// WrapHandler returns a handler that calls Stop with each request body, and then calls next.
func (s *Stopwatch) WrapHandler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			s.Stop(body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

// AllStopped reports whether no timer is running.
func (s *Stopwatch) AllStopped() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.startTimes) == 0
}

// DrainTimings returns the timings since the last call.
func (s *Stopwatch) DrainTimings() (times Timings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	times, s.times = s.times, nil
	return times
}
