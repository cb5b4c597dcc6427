package controllers

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
)

// copyRetryInterval is the delay before a failed copy is retried, unless its engine changes first.
const copyRetryInterval = 15 * time.Second

// SyncTarget is the location of one copy of a lesson: an engine and, for a local engine, a workspace.
type SyncTarget struct {
	Engine    *v1alpha1.MemoryEngine
	Workspace string
	Scope     memory.Scope
}

// LessonSyncer stores or deletes the copies of a Lesson according to spec.decision. A host and the manager each have one.
type LessonSyncer struct {
	Client    client.Client
	APIReader client.Reader
	Engines   *memory.Pool
	// RedactError, if set, rewrites the error text of a failed copy before it is published.
	RedactError func(string) string
}

func findCopyIndex(lesson *v1alpha1.Lesson, engine, workspace string) int {
	return slices.IndexFunc(lesson.Status.Engines, func(c v1alpha1.LessonCopy) bool { return c.Name == engine && c.Workspace == workspace })
}

// ListLessonEngines returns the engines in spec.engines and, unless lesson is approved, every other engine that has a copy.
func ListLessonEngines(lesson *v1alpha1.Lesson) []string {
	names := slices.Clone(lesson.Spec.Engines.OrDefault())
	for _, lessonCopy := range lesson.Status.Engines {
		if lesson.Spec.Decision != v1alpha1.DecisionApproved && !slices.Contains(names, lessonCopy.Name) {
			names = append(names, lessonCopy.Name)
		}
	}
	return names
}

// getDesiredState returns the state that the copy in target must reach, or "" if it needs no change. A copy that
// someone has removed is not stored again.
func getDesiredState(lesson *v1alpha1.Lesson, target SyncTarget, policy v1alpha1.MemoryPolicy) string {
	var state, desiredState string
	if i := findCopyIndex(lesson, target.Engine.Name, target.Workspace); i >= 0 {
		state = lesson.Status.Engines[i].State
	}
	switch decision := lesson.Spec.Decision; {
	case decision == v1alpha1.DecisionApproved && policy.Writes():
		desiredState = v1alpha1.CopyStored
	case decision == v1alpha1.DecisionForgotten, decision == v1alpha1.DecisionDiscarded && state != "":
		desiredState = v1alpha1.CopyForgotten
	}
	if desiredState == state || desiredState == v1alpha1.CopyStored && state == v1alpha1.CopyRemoved {
		return ""
	}
	return desiredState
}

// Sync brings the copy of lesson in each of targets to its desired state, and records the results in the status of lesson.
func (s LessonSyncer) Sync(ctx context.Context, lesson *v1alpha1.Lesson, targets []SyncTarget, policy v1alpha1.MemoryPolicy) (result ctrl.Result, err error) {
	for _, target := range targets {
		if lesson.Spec.Decision != v1alpha1.DecisionApproved {
			break
		} else if err := s.verifyCopy(ctx, lesson, target); err != nil {
			return result, err
		}
		if interval := memory.GetCheckInterval(target.Engine); interval > 0 {
			result.RequeueAfter = min(interval, cmp.Or(result.RequeueAfter, interval))
		}
	}
	if !slices.ContainsFunc(targets, func(target SyncTarget) bool { return getDesiredState(lesson, target, policy) != "" }) {
		return result, nil
	}
	// The cache may not contain the last status write yet.
	if err := s.reloadLesson(ctx, lesson); err != nil {
		return result, err
	}
	for _, target := range targets {
		desiredState := getDesiredState(lesson, target, policy)
		if desiredState == "" {
			continue
		}
		lessonCopy := s.syncCopy(ctx, lesson, target, desiredState)
		if lessonCopy.State == v1alpha1.CopyFailed {
			result.RequeueAfter = copyRetryInterval
		}
		if err := s.saveCopy(ctx, lesson, lessonCopy); err != nil {
			return ctrl.Result{}, err
		}
	}
	return result, nil
}

func convertLesson(lesson *v1alpha1.Lesson) memory.Lesson {
	return memory.Lesson{Text: lesson.Spec.Text, Tags: lesson.Spec.Tags, Advisor: lesson.Spec.Advisor, Time: lesson.CreationTimestamp.Time}
}

// verifyCopy looks up a copy that has been stored, and records whether the engine still has it. A lost copy becomes Failed, and so is stored again.
func (s LessonSyncer) verifyCopy(ctx context.Context, lesson *v1alpha1.Lesson, target SyncTarget) error {
	index := findCopyIndex(lesson, target.Engine.Name, target.Workspace)
	if index < 0 {
		return nil
	}
	before := lesson.Status.Engines[index]
	if before.State != v1alpha1.CopyStored && before.State != v1alpha1.CopyRemoved {
		return nil
	}
	after := before
	target.Scope.Remote = before.Remote
	switch s.Engines.FindCopy(ctx, target.Engine, target.Scope, convertLesson(lesson)) {
	case memory.Present:
		after.State, after.Message = v1alpha1.CopyStored, ""
	case memory.Removed:
		after.State, after.Message = v1alpha1.CopyRemoved, "the engine no longer has it: forget and then approve the lesson to store it again"
	case memory.Lost:
		after.State, after.Message = v1alpha1.CopyFailed, "the engine has lost it"
	default:
	}
	if after == before {
		return nil
	}
	// The cached lesson may predate a Forget, whose result must not be overwritten.
	if err := s.reloadLesson(ctx, lesson); err != nil || !slices.Contains(lesson.Status.Engines, before) {
		return err
	}
	return s.saveCopy(ctx, lesson, after)
}

func (s LessonSyncer) syncCopy(ctx context.Context, lesson *v1alpha1.Lesson, target SyncTarget, desiredState string) v1alpha1.LessonCopy {
	change := memory.Engine.Store
	if desiredState == v1alpha1.CopyForgotten {
		change = memory.Engine.Forget
		if i := findCopyIndex(lesson, target.Engine.Name, target.Workspace); i >= 0 {
			target.Scope.Remote = lesson.Status.Engines[i].Remote
		}
	}
	lessonCopy := v1alpha1.LessonCopy{Name: target.Engine.Name, Workspace: target.Workspace, Remote: target.Scope.Remote, State: desiredState}
	switch err := s.Engines.Change(ctx, target.Engine, target.Scope, convertLesson(lesson), change); {
	case errors.Is(err, memory.ErrReadOnly), errors.Is(err, memory.ErrCannotForget), errors.Is(err, memory.ErrReworded):
		lessonCopy.State, lessonCopy.Message = v1alpha1.CopySkipped, err.Error()
	case err != nil:
		lessonCopy.State, lessonCopy.Message = v1alpha1.CopyFailed, err.Error()
		if s.RedactError != nil {
			lessonCopy.Message = s.RedactError(lessonCopy.Message)
		}
	}
	return lessonCopy
}

func (s LessonSyncer) reloadLesson(ctx context.Context, lesson *v1alpha1.Lesson) error {
	var current v1alpha1.Lesson
	err := s.APIReader.Get(ctx, client.ObjectKeyFromObject(lesson), &current)
	if err == nil {
		*lesson = current
	}
	return err
}

// saveCopy patches one entry of status.engines under an optimistic lock. Unlike an apply, that keeps the entries of deleted workspaces.
func (s LessonSyncer) saveCopy(ctx context.Context, lesson *v1alpha1.Lesson, lessonCopy v1alpha1.LessonCopy) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := s.reloadLesson(ctx, lesson); err != nil || slices.Contains(lesson.Status.Engines, lessonCopy) {
			return err
		}
		before := lesson.DeepCopy()
		if i := findCopyIndex(lesson, lessonCopy.Name, lessonCopy.Workspace); i >= 0 {
			lesson.Status.Engines[i] = lessonCopy
		} else {
			lesson.Status.Engines = append(lesson.Status.Engines, lessonCopy)
		}
		return s.Client.Status().Patch(ctx, lesson, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

// EnqueueAffectedLessons maps a Workspace to the Lessons in its scope, and any other object to all Lessons in its namespace.
func EnqueueAffectedLessons(reader client.Reader) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []ctrl.Request) {
		var lessons v1alpha1.LessonList
		workspace, isWorkspace := changed.(*v1alpha1.Workspace)
		for i, request := range ListRequests(ctx, reader, changed.GetNamespace(), &lessons) {
			if !isWorkspace || lessons.Items[i].Spec.Scope.Covers(workspace) {
				requests = append(requests, request)
			}
		}
		return requests
	})
}
