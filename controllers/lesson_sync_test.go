package controllers

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
)

// remoteRecorder records the remote of each call of Store and Forget.
type remoteRecorder struct {
	memory.Engine
	stored, forgotten []string
}

func (r *remoteRecorder) Store(_ context.Context, scope memory.Scope, _ memory.Lesson) error {
	r.stored = append(r.stored, scope.Remote)
	return nil
}

func (r *remoteRecorder) Forget(_ context.Context, scope memory.Scope, _ memory.Lesson) error {
	r.forgotten = append(r.forgotten, scope.Remote)
	return nil
}

func (*remoteRecorder) Probe(context.Context, memory.Scope) error { return nil }
func (*remoteRecorder) Close()                                    {}

func TestLessonSyncerForgetsCopyUnderOriginalRemote(t *testing.T) {
	engine := &remoteRecorder{}
	syncer := LessonSyncer{Engines: &memory.Pool{
		Open: func(context.Context, *v1alpha1.MemoryEngine) (memory.Engine, error) { return engine, nil },
		Mask: func(text string) string { return text },
	}}
	lesson, target := &v1alpha1.Lesson{}, SyncTarget{Engine: &v1alpha1.MemoryEngine{}, Scope: memory.Scope{Remote: "example.com/old"}}
	lesson.Status.Engines = []v1alpha1.LessonCopy{syncer.syncCopy(t.Context(), lesson, target, v1alpha1.CopyStored)}
	target.Scope.Remote = "example.com/renamed"
	syncer.syncCopy(t.Context(), lesson, target, v1alpha1.CopyForgotten)
	assert.Equal(t, []string{"example.com/old"}, engine.stored)
	assert.Equal(t, []string{"example.com/old"}, engine.forgotten)
}
