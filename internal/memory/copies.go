package memory

import (
	"cmp"
	"slices"

	"wardcouncil.io/ward/api/v1alpha1"
)

// Copy identifies a lesson in one engine.
type Copy struct{ Engine, ID string }

// MapCopiesToLessons maps each copy that workspace's advisors can recall to the names of its approved Lessons. shared
// lists the copies in Qdrant and HTTP engines, newest first, because a cluster's host can neither list nor search those.
func MapCopiesToLessons(workspace *v1alpha1.Workspace, lessons []v1alpha1.Lesson) (objects map[Copy][]string, shared []Lesson) {
	objects = map[Copy][]string{}
	for _, lesson := range lessons {
		spec := lesson.Spec
		for _, lessonCopy := range lesson.Status.Engines {
			if spec.Decision != v1alpha1.DecisionApproved || !isCopyVisible(spec.Scope, lessonCopy, workspace) {
				continue
			}
			key := Copy{lessonCopy.Name, ComputeID(spec.Text)}
			if lessonCopy.Workspace == "" && objects[key] == nil {
				shared = append(shared, Lesson{Engine: key.Engine, ID: key.ID, Text: spec.Text, Tags: spec.Tags, Advisor: spec.Advisor, Time: lesson.CreationTimestamp.Time})
			}
			objects[key] = append(objects[key], lesson.Name)
		}
	}
	slices.SortFunc(shared, func(a, b Lesson) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.ID+a.Engine, b.ID+b.Engine))
	})
	return objects, shared
}

// isCopyVisible reports whether lessonCopy is in one of workspace's local engines, or in a shared engine for any clone of its
// repository.
func isCopyVisible(scope v1alpha1.LessonScope, lessonCopy v1alpha1.LessonCopy, workspace *v1alpha1.Workspace) bool {
	switch {
	case lessonCopy.State != v1alpha1.CopyStored:
		return false
	case lessonCopy.Workspace != "":
		return lessonCopy.Workspace == workspace.Name || lessonCopy.Workspace == workspace.GetMainWorkspace() || scope.Workspace == workspace.GetMainWorkspace()
	}
	return scope.Covers(workspace) || lessonCopy.Remote != "" && v1alpha1.LessonScope{Remote: lessonCopy.Remote}.Covers(workspace)
}
