//go:build e2e

package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/transcript"
	"wardcouncil.io/ward/test/scripted"
)

var (
	killCount = flag.Int("kills", 100, "number of times to kill the daemon")
	seed      = flag.Uint64("seed", 1, "random seed for the timing of the kills")
)

// Ward is killed as it starts, or a moment after a random number of acknowledgements, deliveries and model calls.
// Counting those, rather than time, spreads the kills over the work on a machine of any speed.
func TestKillsCauseNoLossOrDuplication(t *testing.T) {
	steps := make(chan struct{})
	reportProgress := func() {
		select {
		case steps <- struct{}{}:
		default:
		}
	}
	var reviews atomic.Uint64
	model := scripted.Start(t, func(scripted.Request) scripted.Reply {
		defer reportProgress()
		// A repeated review returns a different note, so it cannot hide a lost finding.
		n := reviews.Add(1)
		return scripted.Use("advise", map[string]string{"severity": "concern", "note": generateSentence(n, 0), "lesson": generateSentence(n, 1)})
	})
	env := newTestEnv(t,
		buildManifest("Council", "default", "{restorePoints: {keep: 100}, memory: {writeGate: auto, maxPending: 1000}}"),
		buildManifest("Model", "main", "{provider: openai, baseURL: %q, model: reviewer}", model.URL),
		buildManifest("Advisor", "security", "{model: main}"),
	)
	working, stop := context.WithCancel(t.Context())
	defer stop()
	var agents []*fakeAgent
	var workers sync.WaitGroup
	for index := range 4 {
		a := &fakeAgent{env: env, index: index, dir: t.TempDir(), usesHooks: index == 0, reportProgress: reportProgress, sessions: map[string]*observedSession{}}
		env.runGit(a.dir, "init", "-q")
		agents = append(agents, a)
		workers.Go(func() { a.runTurns(working) })
		if !a.usesHooks {
			go a.receiveCommands()
		}
	}
	logging := &loggingAgent{env: env, dir: t.TempDir(), logDir: t.TempDir()}
	workers.Go(func() { logging.runTurns(working) })

	random := rand.New(rand.NewPCG(*seed, 0)) //nolint:gosec // to be repeatable
	for kill := range *killCount {
		if kill > 0 && random.IntN(10) == 0 {
			time.Sleep(time.Duration(random.Int64N(int64(500 * time.Millisecond))))
		} else {
			for range 1 + random.IntN(30) {
				select {
				case <-steps:
				case <-time.After(testTimeout):
					t.Fatalf("the sessions are stuck after %d kills", kill)
				}
			}
			time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond))))
		}
		env.killWard()
		env.startWard()
	}
	stop()
	workers.Wait()
	// The logging agent may have finished during the last outage, after Ward read its log at startup.
	env.killWard()
	env.startWard()

	var counts countersByCategory
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		counts = countersByCategory{"events": {}, "findings": {}, "lessons": {}, "lessons in lessons.md": {}, "restore points": {}, "advice": {}, "logged events": {}}
		logging.compareState(c, counts["logged events"])
		for _, a := range agents {
			a.compareState(c, counts)
		}
		for label, count := range counts {
			assert.NotZero(c, count.acknowledged, label)
			assert.Empty(c, count.lost, "lost %s", label)
			assert.Empty(c, count.duplicated, "repeated %s", label)
		}
	}, testTimeout/2, time.Second)
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%d kills, %s: %d acknowledged, %d lost, %d repeated", *killCount, label, counts[label].acknowledged, len(counts[label].lost), len(counts[label].duplicated))
	}
	t.Logf("%d tool calls were made while Ward was down", logging.missedCallCount)
	assert.Positive(t, logging.missedCallCount)
	for _, a := range agents {
		env.runGit(a.dir, "fsck", "--strict")
	}
}

// generateSentence returns random text that shares no word with other sentences, except for its marker.
func generateSentence(n, kind uint64) string {
	random, text := rand.New(rand.NewPCG(n, kind)), fmt.Sprintf("mark9x%d", n) //nolint:gosec // to be repeatable
	for range 10 {
		text += " "
		for range 4 {
			text += string([]byte{"bdfgklmnprtvz"[random.IntN(13)], "aiou"[random.IntN(4)]})
		}
	}
	return text + "."
}

type countersByCategory map[string]*itemCounter

type itemCounter struct {
	acknowledged     int
	lost, duplicated []string
}

// expectOnce records the item label as lost if count is 0, and as duplicated if count is above 1.
func (t *itemCounter) expectOnce(label string, count int) {
	if t.acknowledged++; count == 0 {
		t.lost = append(t.lost, label)
	} else if count > 1 {
		t.duplicated = append(t.duplicated, label)
	}
}

func countMarks(texts ...string) map[string]int {
	counts := map[string]int{}
	for _, found := range markPattern.FindAllString(strings.Join(texts, " "), -1) {
		counts[found]++
	}
	return counts
}

func (a *fakeAgent) getSessionName(s *observedSession) string {
	machine, _ := a.env.home.EnsureHostName() // Ward has made it
	if a.usesHooks {
		return home.BuildSessionName(machine, transcript.Claude, s.info.ID)
	}
	return home.BuildSessionName(machine, s.info.Agent, s.info.ID)
}

// compareState compares Ward's current state with what it acknowledged. An acknowledged finding implies the lesson of the same call.
func (a *fakeAgent) compareState(c *assert.CollectT, counts countersByCategory) {
	var proposed []string
	for _, lesson := range getJSON[v1alpha1.LessonList](c, a.env, buildResourceRoute("lessons")).Items {
		proposed = append(proposed, lesson.Spec.Text)
	}
	file, _ := os.ReadFile(filepath.Join(a.dir, ".ward", "lessons.md")) // without it, all its lessons count as lost
	lessons, stored := countMarks(proposed...), countMarks(string(file))
	storedPoints, err := restore.NewSnapshotter(a.dir, string(a.env.home), false).ListPoints(a.env.t.Context())
	require.NoError(c, err)
	isStored := map[string]int{}
	for _, point := range storedPoints {
		isStored[point.ID] = 1
	}
	for _, s := range a.sessions {
		if len(s.events) == 0 {
			continue
		}
		if !a.usesHooks {
			require.True(c, a.callHost(hostapi.RouteEvents, hostapi.Batch{Session: s.info}, new(any)), "a shim sends its session info after it reconnects")
		}
		a.recordObservedState(s)
		details := getJSON[hostapi.SessionDetails](c, a.env, hostapi.RouteSessions+"/"+a.getSessionName(s))
		assert.Empty(c, details.JournalError)
		var texts, notes, points []string
		for _, event := range getJSON[[]transcript.Event](c, a.env, hostapi.RouteSessions+"/"+a.getSessionName(s)+"/events") {
			texts = append(texts, event.Text)
		}
		for _, f := range details.Findings {
			notes = append(notes, f.Note)
		}
		for _, point := range details.Points {
			points = append(points, point.ID)
		}
		events, findings := countMarks(texts...), countMarks(notes...)
		for _, event := range s.events {
			counts["events"].expectOnce(event, events[event])
		}
		for id := range s.points {
			counts["restore points"].expectOnce(id, isStored[id]*strings.Count(strings.Join(points, " "), id))
		}
		a.withLock(func() {
			for _, found := range s.findings {
				counts["findings"].expectOnce(found, findings[found])
				counts["lessons"].expectOnce(found, lessons[found])
				counts["lessons in lessons.md"].expectOnce(found, stored[found])
				if !a.usesHooks || s.advice[found] > 0 { // hooks give no receipts, so they promise at most once
					counts["advice"].expectOnce(found, s.advice[found])
				}
			}
		})
	}
}
