package host

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/controllers"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/memory/markdown"
)

// lessonFilePollInterval is how soon a Lesson's status follows a change to its file.
const lessonFilePollInterval = 2 * time.Second

// fileVersion is zero for a file that does not exist.
type fileVersion struct{ size, modificationTime int64 }

// watchLessonFiles implements source.Func. It enqueues the Lessons of each workspace in which a lessons file has changed.
func (r *LessonReconciler) watchLessonFiles(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	go func() {
		var versions map[string]fileVersion
		for ticks := time.Tick(lessonFilePollInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				versions = r.pollLessonFiles(ctx, versions, queue.Add)
			}
		}
	}()
	return nil
}

// pollLessonFiles returns the version of each file that holds a copy, by path, and enqueues the Lessons of those that differ from previous.
func (r *LessonReconciler) pollLessonFiles(ctx context.Context, previous map[string]fileVersion, enqueue func(ctrl.Request)) map[string]fileVersion {
	var lessons v1alpha1.LessonList
	var engines v1alpha1.MemoryEngineList
	requests, current := controllers.ListRequests(ctx, r.Client, r.Namespace, &lessons), map[string]fileVersion{}
	controllers.ListRequests(ctx, r.Client, r.Namespace, &engines)
	paths := map[v1alpha1.LessonCopy]string{}
	for index, lesson := range lessons.Items {
		for _, lessonCopy := range lesson.Status.Engines {
			key := v1alpha1.LessonCopy{Name: lessonCopy.Name, Workspace: lessonCopy.Workspace}
			path, isKnown := paths[key]
			if !isKnown {
				path = r.findLessonFile(engines.Items, key)
				paths[key] = path
				if info, err := os.Lstat(path); err == nil {
					current[path] = fileVersion{info.Size(), info.ModTime().UnixNano()}
				} else {
					current[path] = fileVersion{}
				}
			}
			if version, wasSeen := previous[path]; path != "" && (!wasSeen || version != current[path]) {
				enqueue(requests[index])
			}
		}
	}
	return current
}

// findLessonFile returns "" unless lessonCopy is in a Markdown engine on this host.
func (r *LessonReconciler) findLessonFile(engines []v1alpha1.MemoryEngine, lessonCopy v1alpha1.LessonCopy) string {
	engine, found := memory.FindEngine(engines, lessonCopy.Name)
	if !found || engine.Spec.Markdown == nil {
		return ""
	}
	scope, isOpen := r.Host.GetMemoryScope(lessonCopy.Workspace)
	if !isOpen {
		return ""
	}
	return filepath.Join(scope.Dir, markdown.Directory, engine.Spec.Markdown.File)
}
