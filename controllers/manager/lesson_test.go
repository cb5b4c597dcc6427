package manager

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/test/testapi/controllertest"
)

// recordingEngine records each change, or fails with err if that is set.
type recordingEngine struct {
	memory.Engine
	mu      sync.Mutex
	err     error
	changes []string
	// presence is the result of the next FindCopy.
	presence memory.Presence
}

func (e *recordingEngine) recordChange(change string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.err == nil && change != "" {
		e.changes = append(e.changes, change)
	}
	return e.err
}

func (e *recordingEngine) Store(_ context.Context, scope memory.Scope, _ memory.Lesson) error {
	return e.recordChange("store in " + scope.Remote)
}

func (e *recordingEngine) Forget(_ context.Context, scope memory.Scope, _ memory.Lesson) error {
	return e.recordChange("forget in " + scope.Remote)
}

func (e *recordingEngine) FindCopy(context.Context, memory.Scope, memory.Lesson) (presence memory.Presence, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	presence, e.presence = e.presence, memory.Unknown
	return presence, e.err
}
func (e *recordingEngine) Probe(context.Context, memory.Scope) error { return e.recordChange("") }
func (*recordingEngine) Close()                                      {}

func (e *recordingEngine) newPool() *memory.Pool {
	return &memory.Pool{
		Open: func(context.Context, *v1alpha1.MemoryEngine) (memory.Engine, error) { return e, nil },
		Mask: func(text string) string { return text },
	}
}

func TestLessonSyncsDecisionAfterEngineOutage(t *testing.T) {
	server := &recordingEngine{err: errors.New("connection refused")}
	pool := server.newPool()
	env := controllertest.Start(t, func(mgr ctrl.Manager) error {
		return errors.Join(
			(&LessonReconciler{Client: mgr.GetClient(), Engines: pool}).SetupWithManager(mgr),
			(&MemoryEngineReconciler{Client: mgr.GetClient(), Engines: pool}).SetupWithManager(mgr),
		)
	})
	lesson := &v1alpha1.Lesson{ObjectMeta: env.BuildMeta("cents"), Spec: v1alpha1.LessonSpec{
		Text: "Amounts are cents.", Scope: v1alpha1.LessonScope{Remote: "example.com/shop"}, Engines: []string{"team", v1alpha1.DefaultEngine},
	}}
	env.CreateAll(lesson)
	env.WaitForHealth(lesson, &lesson.Status.Health, kstatus.FailedStatus, "team: there is no such MemoryEngine")

	engine := &v1alpha1.MemoryEngine{ObjectMeta: env.BuildMeta("team"), Spec: v1alpha1.MemoryEngineSpec{Qdrant: &v1alpha1.QdrantEngine{Address: "unused.invalid:1"}}}
	env.CreateAll(engine)
	env.WaitForHealth(engine, &engine.Status.Health, kstatus.InProgressStatus, "connection refused")
	assert.Equal(t, v1alpha1.EngineUnavailable, engine.Status.State)
	env.WaitForHealth(lesson, &lesson.Status.Health, kstatus.InProgressStatus, "team: connection refused")

	server.mu.Lock()
	server.err = nil
	server.mu.Unlock()
	env.Edit(engine, func() { engine.Spec.Rescan = "now" })
	env.WaitForHealth(engine, &engine.Status.Health, kstatus.CurrentStatus, "available")
	env.WaitForHealth(lesson, &lesson.Status.Health, kstatus.CurrentStatus, "team: stored; markdown: waits for a session in its scope")

	for _, step := range []struct {
		presence memory.Presence
		expected string
	}{{memory.Removed, "team: removed"}, {memory.Lost, "team: stored"}} {
		server.mu.Lock()
		server.presence = step.presence
		server.mu.Unlock()
		env.Edit(engine, func() { engine.Spec.Rescan += "+" })
		env.WaitForHealth(lesson, &lesson.Status.Health, kstatus.CurrentStatus, step.expected)
	}

	env.Edit(lesson, func() { lesson.Spec.Decision, lesson.Spec.Engines = v1alpha1.DecisionForgotten, nil })
	env.WaitForHealth(lesson, &lesson.Status.Health, kstatus.CurrentStatus, "team: forgotten")
	server.mu.Lock()
	defer server.mu.Unlock()
	require.Equal(t, []string{"store in example.com/shop", "store in example.com/shop", "forget in example.com/shop"}, server.changes)
}

func TestLessonExpiresAfterRetentionOnceCopiesAreDeleted(t *testing.T) {
	lesson := &v1alpha1.Lesson{Spec: v1alpha1.LessonSpec{Advisor: "security", Decision: v1alpha1.DecisionApproved}}
	lesson.Status.Engines = []v1alpha1.LessonCopy{{Name: v1alpha1.DefaultEngine, State: v1alpha1.CopyStored}}
	ageAndMark := func(hasWorkspace bool) {
		for i := range lesson.Status.Conditions {
			lesson.Status.Conditions[i].LastTransitionTime.Time = time.Now().Add(-2 * time.Hour)
		}
		markLesson(lesson, nil, hasWorkspace, v1alpha1.MemoryPolicy{})
	}
	ageAndMark(true)
	lesson.Spec.Decision, lesson.Status.Engines[0].State = v1alpha1.DecisionForgotten, v1alpha1.CopyForgotten
	ageAndMark(true)
	assert.False(t, isExpired(lesson, time.Hour), "it was forgotten just now")
	ageAndMark(true)
	assert.True(t, isExpired(lesson, time.Hour))
	lesson.Status.Engines[0].State = v1alpha1.CopyStored
	ageAndMark(false)
	assert.False(t, isExpired(lesson, time.Hour), "an unavailable workspace still has a copy")
}
