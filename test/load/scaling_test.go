// Package load tests that Ward's resource usage grows linearly with its input. It counts bytes and handles, not time.
package load

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/cli/replay"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/review"
	"wardcouncil.io/ward/internal/roster"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

// The largest recorded session has 1,700 events in 1.6 MB, which equals this many turns of generateTurn.
const largestSessionTurns = 17

// fixture is a Council with one advisor, whose model reports no findings.
type fixture struct {
	spec    v1alpha1.CouncilSpec
	advisor v1alpha1.Advisor
	model   v1alpha1.Model
	server  *httptest.Server
	reviews atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{spec: manifest.GetDefaultCouncil()}
	f.server = httptest.NewServer(scripted.Handler(func(scripted.Request) scripted.Reply {
		f.reviews.Add(1)
		return scripted.Say("Nothing to report.")
	}))
	t.Cleanup(f.server.Close)
	f.model.Name, f.model.Spec = "main", v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, BaseURL: f.server.URL, Model: "scripted"}
	f.advisor.Name, f.advisor.Spec.Model = "security", "main"
	require.NoError(t, manifest.ApplyDefaults(&f.model))
	require.NoError(t, manifest.ApplyDefaults(&f.advisor))
	return f
}

func (f *fixture) newHost(t *testing.T, options host.Options) *host.Host {
	t.Helper()
	options.Home, options.Name, options.Masker, options.Log = home.Dir(t.TempDir()), "laptop", redact.New(), logr.Discard()
	options.Config = host.Config{Council: f.spec, Advisors: []v1alpha1.Advisor{f.advisor}}
	h, err := host.New(options)
	require.NoError(t, err)
	t.Cleanup(h.Close)
	return h
}

func (f *fixture) startSupervisor(t *testing.T, h *host.Host, pool *review.Pool, session string) *review.Supervisor {
	t.Helper()
	plan := review.NewPlan(roster.Roster{Own: roster.Resources{Council: f.spec, Advisors: []v1alpha1.Advisor{f.advisor}, Models: []v1alpha1.Model{f.model}}}, &v1alpha1.Workspace{}, v1alpha1.SessionSpec{})
	plan.Live = true
	supervisor, err := review.Start(t.Context(), h.Reviews, session, pool, plan)
	require.NoError(t, err)
	return supervisor
}

// generateTurn returns 100 events of about 95 kB in total. Each turn uses different files, so any state keyed by path grows.
func generateTurn(n int) []transcript.Event {
	events := []transcript.Event{{Type: transcript.TurnStart}, {Type: transcript.User, Text: fmt.Sprintf("Build part %d.", n)}}
	for step := range 32 {
		id := fmt.Sprint("part", n, "-", step)
		tool, args := "read", map[string]string{"file_path": id + ".go"}
		switch step % 4 {
		case 1:
			tool, args["content"] = "write", "package "+id
		case 3:
			tool, args = "bash", map[string]string{"command": "go test ./" + id}
		}
		encoded, _ := json.Marshal(args) // strings always encode
		events = append(events,
			transcript.Event{Type: transcript.ToolCall, ID: id, Tool: tool, Args: encoded},
			transcript.Event{Type: transcript.ToolResult, ID: id, Text: id + "\n" + strings.Repeat("a line of what the tool has to say here\n", 68), ExitCode: new(0)},
			transcript.Event{Type: transcript.StepEnd})
	}
	return append(events, transcript.Event{Type: transcript.Assistant, Text: "Done, and the tests pass."}, transcript.Event{Type: transcript.TurnEnd, Reason: transcript.Completed})
}

// memoryUsage is the allocated bytes and objects, as a proxy for CPU time, and the retained heap size.
type memoryUsage struct{ bytes, objects, retained float64 }

func readMemoryUsage() memoryUsage {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools are emptied in two steps
	runtime.ReadMemStats(&stats)
	return memoryUsage{float64(stats.TotalAlloc), float64(stats.Mallocs), float64(stats.HeapAlloc)}
}

// assertLinearScaling compares the largest session with one ten times as long. run returns the usage at its end.
func assertLinearScaling(t *testing.T, run func(turns int) memoryUsage) {
	t.Helper()
	measure := func(turns int) memoryUsage {
		before := readMemoryUsage()
		after := run(turns)
		return memoryUsage{after.bytes - before.bytes, after.objects - before.objects, after.retained - before.retained}
	}
	run(1) // warm up one-time allocations
	small, large := measure(largestSessionTurns), measure(10*largestSessionTurns)
	t.Logf("at 1x and 10x: %.0f and %.0f MB allocated, in %.0f and %.0f objects; %.1f and %.1f MB retained",
		small.bytes/1e6, large.bytes/1e6, small.objects, large.objects, small.retained/1e6, large.retained/1e6)
	// Early prompts do not fill the model's context window, so a short session is slightly cheaper per turn.
	const tolerance = 1.25
	assert.Less(t, large.bytes, 10*tolerance*small.bytes)
	assert.Less(t, large.objects, 10*tolerance*small.objects)
	assert.Less(t, large.retained, 10*tolerance*small.retained)
}

func TestLiveSessionMemoryScalesLinearly(t *testing.T) {
	f := newFixture(t)
	f.spec.RestorePoints.Enabled = new(false) // their cost depends on the directory's size, not on the session's length
	assertLinearScaling(t, func(turns int) memoryUsage {
		h, session := f.newHost(t, host.Options{}), hostapi.Session{Agent: "dsh", ID: "one", Dir: t.TempDir()}
		defer h.Close()
		name, err := h.Ingest(hostapi.Batch{Session: session})
		require.NoError(t, err)
		supervisor := f.startSupervisor(t, h, review.NewPool(model.Keys{}), name)
		defer supervisor.Stop()
		var details hostapi.SessionDetails
		for n := range turns {
			for events := generateTurn(n); len(events) > 0; events = events[10:] {
				_, err := h.Ingest(hostapi.Batch{Session: session, Events: events[:10]})
				require.NoError(t, err)
				details, err = h.GetSessionDetails(name) // as a watcher does
				require.NoError(t, err)
			}
			require.NoError(t, supervisor.WaitUntilIdle(t.Context(), details.Events))
		}
		require.GreaterOrEqual(t, f.reviews.Swap(0), int64(turns))
		return readMemoryUsage()
	})
}

func TestReplayMemoryScalesLinearly(t *testing.T) {
	f := newFixture(t)
	assertLinearScaling(t, func(turns int) (end memoryUsage) {
		var file bytes.Buffer
		for n := range turns {
			for i, event := range generateTurn(n) {
				event.Seq = int64(100*n + i + 1)
				require.NoError(t, json.NewEncoder(&file).Encode(event))
			}
		}
		t.Logf("%d events in %d bytes", 100*turns, file.Len())
		recording, err := transcript.Read(&file)
		require.NoError(t, err)
		_, err = replay.Run(t.Context(), replay.Options{Recording: recording, Dir: t.TempDir(), Objects: []client.Object{&f.advisor, &f.model}, Progress: func(done int) {
			if done == len(recording.Events) {
				end = readMemoryUsage()
			}
		}})
		require.NoError(t, err)
		require.GreaterOrEqual(t, f.reviews.Swap(0), int64(turns))
		return end
	})
}
