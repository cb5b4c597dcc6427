package ui

import (
	"context"
	"encoding/json"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
)

const maxLessons = 50

type lessonsArgs struct {
	Workspace string `json:"workspace"`
	Query     string `json:"query"`
}

// StoredLesson is a lesson in one engine.
type StoredLesson struct {
	memory.Lesson
	// Objects names the approved Lessons that stored it, through which it can be forgotten.
	Objects []string `json:"objects,omitempty"`
}

// searchLessons searches the engines that this host can reach. It adds the copies that Lessons record in the manager's
// engines, which a cluster's host cannot list or search. Engines can be edited manually, so the result is masked.
func (b *Backend) searchLessons(ctx context.Context, args lessonsArgs) (json.RawMessage, error) {
	found, err := b.host.BrowseLessons(ctx, args.Workspace, args.Query, maxLessons)
	if err != nil {
		return nil, err
	}
	objects, shared := b.listLessonCopies(ctx, args.Workspace)
	shared = slices.DeleteFunc(shared, func(a memory.Lesson) bool {
		return slices.ContainsFunc(found, func(b memory.Lesson) bool { return a.Engine == b.Engine && a.ID == b.ID })
	})
	if args.Query != "" {
		shared = memory.NewIndex(shared).Search(args.Query, maxLessons)
	}
	stored := []StoredLesson{}
	for _, lesson := range slices.Concat(found, shared[:min(len(shared), maxLessons)]) {
		stored = append(stored, StoredLesson{lesson, objects[memory.Copy{Engine: lesson.Engine, ID: lesson.ID}]})
	}
	plaintext, err := json.Marshal(stored)
	return b.masker.MaskJSON(plaintext), err
}

// listLessonCopies returns nil while the API server is unreachable, so that the host's own engines are still shown.
func (b *Backend) listLessonCopies(ctx context.Context, name string) (objects map[memory.Copy][]string, shared []memory.Lesson) {
	b.ensureWatching()
	var workspace v1alpha1.Workspace
	var lessons v1alpha1.LessonList
	if b.checkSynced(ctx, kindWorkspace) != nil || b.checkSynced(ctx, kindLesson) != nil ||
		b.cache.Get(ctx, client.ObjectKey{Namespace: b.namespace, Name: name}, &workspace) != nil ||
		b.cache.List(ctx, &lessons, client.InNamespace(b.namespace), client.UnsafeDisableDeepCopy) != nil {
		return nil, nil
	}
	return memory.MapCopiesToLessons(&workspace, lessons.Items)
}
