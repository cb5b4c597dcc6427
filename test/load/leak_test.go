package load

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/review"
	"wardcouncil.io/ward/internal/transcript"
)

func countOpenFiles(t *testing.T) int {
	t.Helper()
	dir, err := os.Open("/dev/fd")
	require.NoError(t, err)
	names, err := dir.Readdirnames(0)
	require.NoError(t, err)
	require.NoError(t, dir.Close())
	return len(names)
}

// The host stays open throughout, so only its periodic sweeps can release resources.
func TestHostLeaksNoGoroutinesOrFiles(t *testing.T) {
	const directoryCount, sessionCount = 10, 1000
	var clockOffset atomic.Int64
	f, pool := newFixture(t), review.NewPool(model.Keys{})
	h := f.newHost(t, host.Options{Now: func() time.Time { return time.Now().Add(time.Duration(clockOffset.Load())) }})
	dirs := make([]string, directoryCount)
	for i := range dirs {
		dirs[i] = t.TempDir()
		require.NoError(t, exec.CommandContext(t.Context(), "git", "init", "-q", dirs[i]).Run()) //nolint:gosec // the test's own directory
		require.NoError(t, os.WriteFile(filepath.Join(dirs[i], "a.txt"), []byte("one"), 0o600))
	}
	defer h.Close() // before the directories are deleted
	sweep := func() {
		clockOffset.Add(int64(3 * time.Minute))
		h.Sweep()
	}
	goroutines, files := runtime.NumGoroutine(), countOpenFiles(t)

	for n := range sessionCount {
		session := hostapi.Session{Agent: "dsh", ID: fmt.Sprint(n), Dir: dirs[n*directoryCount/sessionCount], Shim: fmt.Sprint(n)}
		connected, disconnect := context.WithCancel(t.Context())
		h.Listen(connected, session.Shim)
		name, err := h.Ingest(hostapi.Batch{Session: session, Events: []transcript.Event{
			{Type: transcript.User, Text: "Explain it."}, {Type: transcript.Assistant, Text: "It adds."}, {Type: transcript.TurnEnd},
		}})
		require.NoError(t, err)
		supervisor := f.startSupervisor(t, h, pool, name)
		require.NoError(t, supervisor.WaitUntilIdle(t.Context(), 3))
		disconnect()
		supervisor.Stop()
		if n%100 == 99 {
			sweep()
		}
	}

	f.server.CloseClientConnections() // idle ones are kept on purpose
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines || countOpenFiles(t) > files; {
		require.True(t, time.Now().Before(deadline), "%d goroutines and %d files are left over", runtime.NumGoroutine()-goroutines, countOpenFiles(t)-files)
		sweep()
		time.Sleep(200 * time.Millisecond)
	}
	t.Logf("goroutines: %d before, %d after; files: %d before, %d after", goroutines, runtime.NumGoroutine(), files, countOpenFiles(t))
	require.EqualValues(t, sessionCount, f.reviews.Load())
	for _, name := range h.ListSessionNames() {
		details, err := h.GetSessionDetails(name)
		require.NoError(t, err)
		require.Equal(t, v1alpha1.PhaseEnded, details.Phase)
		require.NotEmpty(t, details.Points)
	}
}
