package memory

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
)

const recallTimeout = 500 * time.Millisecond

// delayedEngine responds after delay, on the clock of a synctest bubble.
type delayedEngine struct {
	Engine
	delay, callCount atomic.Int64
	failing          atomic.Bool
}

func (m *delayedEngine) Probe(ctx context.Context, _ Scope) error {
	m.callCount.Add(1)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Duration(m.delay.Load())):
	}
	if m.failing.Load() {
		return errors.New("hunter2 is wrong")
	}
	return nil
}

func (m *delayedEngine) Recall(ctx context.Context, scope Scope, _ string, _ int) ([]Lesson, error) {
	return newLessons("the key is hun\u200bter2\x1b[2J\U000E0041"), m.Probe(ctx, scope)
}

func (*delayedEngine) Close() {}

type fixture struct {
	*Pool
	engine *delayedEngine
	obj    *v1alpha1.MemoryEngine
	scope  Scope
}

func runWithFixture(t *testing.T, delay time.Duration, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{engine: &delayedEngine{}, obj: &v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{Qdrant: &v1alpha1.QdrantEngine{}}}}
		f.engine.delay.Store(int64(delay))
		f.Pool = &Pool{
			Open: func(context.Context, *v1alpha1.MemoryEngine) (Engine, error) { return f.engine, nil },
			Mask: strings.NewReplacer("hunter2", "***").Replace,
		}
		test(t, f)
		time.Sleep(3 * CallTimeout)
	})
}

// measureRecall returns the duration of one Recall, and whether it succeeded.
func (f *fixture) measureRecall() (time.Duration, bool) {
	startedAt := time.Now()
	_, err := f.Recall(context.Background(), f.obj, f.scope, "key", 3, recallTimeout)
	return time.Since(startedAt), err == nil
}

func (f *fixture) assertRecall(t *testing.T, expectedWait time.Duration, succeeded bool) {
	t.Helper()
	waited, actual := f.measureRecall()
	assert.Equal(t, expectedWait, waited)
	assert.Equal(t, succeeded, actual)
}

func TestRecallWaitsOnceForSlowEngine(t *testing.T) {
	for _, delay := range []time.Duration{2 * time.Second, time.Hour} {
		runWithFixture(t, delay, func(t *testing.T, f *fixture) {
			f.assertRecall(t, recallTimeout, false)
			for range 50 {
				f.assertRecall(t, 0, false)
			}
			assert.EqualValues(t, 1, f.engine.callCount.Load(), "only one search may be in flight")
			for range 20 {
				f.Probe(t.Context(), f.obj, f.scope)
				f.assertRecall(t, 0, false)
				time.Sleep(time.Minute)
			}
			f.engine.delay.Store(0)
			f.measureRecall()
			synctest.Wait()
			f.assertRecall(t, 0, true)
		})
	}
}

func TestRecallSkipsEngineAfterSlowOrFailedProbe(t *testing.T) {
	runWithFixture(t, time.Hour, func(t *testing.T, f *fixture) {
		go f.Probe(t.Context(), f.obj, f.scope)
		time.Sleep(time.Second)
		f.assertRecall(t, 0, false)
		time.Sleep(CallTimeout)
		f.assertRecall(t, 0, false)
	})
	runWithFixture(t, recallTimeout/2, func(t *testing.T, f *fixture) {
		f.engine.failing.Store(true)
		assert.Equal(t, "*** is wrong", f.Probe(t.Context(), f.obj, f.scope).Message)
		f.assertRecall(t, 0, false)
		time.Sleep(time.Second)
		f.engine.failing.Store(false)
		f.Probe(t.Context(), f.obj, f.scope)
		f.assertRecall(t, recallTimeout/2, true)
	})
}

func TestChangeFailsFastAfterProbeTimeout(t *testing.T) {
	runWithFixture(t, time.Hour, func(t *testing.T, f *fixture) {
		store := func(Engine, context.Context, Scope, Lesson) error { return nil }
		assert.Contains(t, f.Probe(t.Context(), f.obj, f.scope).Message, "timed out")
		require.ErrorIs(t, f.Change(t.Context(), f.obj, f.scope, Lesson{}, store), errTimeout)
		f.engine.delay.Store(int64(time.Second))
		f.Probe(t.Context(), f.obj, f.scope)
		require.NoError(t, f.Change(t.Context(), f.obj, f.scope, Lesson{}, store))
	})
}

func TestRecallRecoversAfterColdStart(t *testing.T) {
	for _, probed := range []bool{false, true} {
		runWithFixture(t, 5*time.Second, func(t *testing.T, f *fixture) {
			if probed {
				go f.Probe(t.Context(), f.obj, f.scope)
				time.Sleep(time.Second)
			}
			_, succeeded := f.measureRecall()
			assert.False(t, succeeded)
			f.engine.delay.Store(0)
			time.Sleep(5 * time.Second)
			f.assertRecall(t, 0, true)
		})
	}
}

func TestRecallTracksHealthPerDirectory(t *testing.T) {
	runWithFixture(t, time.Hour, func(t *testing.T, f *fixture) {
		f.obj.Spec = v1alpha1.MemoryEngineSpec{Markdown: &v1alpha1.MarkdownEngine{}}
		f.assertRecall(t, recallTimeout, false)
		f.engine.delay.Store(0)
		f.scope.Dir = "other"
		f.assertRecall(t, 0, true)
	})
}

func TestRecallSanitizesLessonsAndErrors(t *testing.T) {
	runWithFixture(t, 0, func(t *testing.T, f *fixture) {
		f.engine.failing.Store(true)
		found, err := f.Recall(t.Context(), f.obj, f.scope, "key", 3, recallTimeout)
		require.EqualError(t, err, "*** is wrong")
		assert.Equal(t, "the key is ***[2J", found[0].Text)
	})
}

func TestRecallHidesEarlierErrorWhenMultiTenant(t *testing.T) {
	runWithFixture(t, 0, func(t *testing.T, f *fixture) {
		f.MultiTenant = true
		f.engine.failing.Store(true)
		for _, expected := range []string{"*** is wrong", "skipped until a search completes within recallTimeout 500ms: an earlier request failed"} {
			_, err := f.Recall(t.Context(), f.obj, f.scope, "key", 3, recallTimeout)
			require.EqualError(t, err, expected)
		}
	})
}
