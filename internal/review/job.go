package review

import (
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/memory"
)

// reviewJob is one review of the updates from first to last, or one evaluation of the turn that last ends.
type reviewJob struct {
	first, last *update
	// changes are those of all the updates, and diff is built from them.
	changes changeSet
	diff    jobDiff
	// backlogEndSeq is the end of all pending updates.
	backlogEndSeq int64
	// skills are those that the review may load.
	skills   []catalog.Skill
	recalled []memory.Lesson
	draft    *lessonDraft
}

// buildNextJob batches the pending updates that share one transcript. It returns false if none needs a review.
func (c AdvisorConfig) buildNextJob(updates []*update) (reviewJob, bool) {
	var job reviewJob
	for _, u := range updates {
		job.backlogEndSeq = u.endSeq
		switch {
		case job.first == nil && c.shouldReview(u):
			job.first, job.last, job.changes = u, u, u.changes
		case job.first != nil && !c.isEvaluator() && u.resetCount == job.first.resetCount:
			if job.last = u; u.hasWork {
				job.changes = job.changes.merge(u.changes)
			}
		}
	}
	return job, job.first != nil
}

func (c AdvisorConfig) shouldReview(u *update) bool {
	if c.isEvaluator() {
		return u.turnEnd != nil && shouldEvaluate(c.Spec.Evaluator, u.turnEnd.reason)
	}
	return u.hasWork || (len(u.transcript) > 0 && (u.requestedAdvisor == allAdvisors || u.requestedAdvisor == c.Name))
}
