package memory

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
)

// Presence says whether an engine has a lesson that was stored in it.
type Presence int

// The results of Engine.FindCopy.
const (
	// Unknown is the result of an engine that cannot look a lesson up, or has failed.
	Unknown Presence = iota
	Present
	// Removed means that the lesson is gone, and must not be stored again automatically: a person may have removed it, or the
	// engine could end up with duplicates.
	Removed
	// Lost means that the lesson is gone, and should be stored again.
	Lost
)

const (
	// A lookup in an MCP server is a search, which may call a paid model.
	qdrantCheckInterval, mcpCheckInterval = time.Minute, 30 * time.Minute
	maxCheckTimes                         = 20_000
)

// GetCheckInterval returns how often the copies in an engine are looked up. It is 0 for Markdown, whose file is watched instead.
func GetCheckInterval(obj *v1alpha1.MemoryEngine) time.Duration {
	switch {
	case obj.Spec.Markdown != nil:
		return 0
	case obj.Spec.Qdrant != nil:
		return qdrantCheckInterval
	}
	return mcpCheckInterval
}

// copyKey identifies a copy in one generation of an engine, so that spec.rescan causes a lookup.
type copyKey struct {
	engine     types.UID
	generation int64
	scope      Scope
	lessonID   string
}

// recordCheck stores the current time for a copy, unless the stored time is less than minAge old. It reports whether it did.
func (p *Pool) recordCheck(obj *v1alpha1.MemoryEngine, scope Scope, lesson Lesson, minAge time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.checkTimes == nil {
		p.checkTimes, _ = lru.New[copyKey, time.Time](maxCheckTimes) // fails only for a size under 1
	}
	key := copyKey{obj.UID, obj.Generation, scope, ComputeID(lesson.Text)}
	if last, isKnown := p.checkTimes.Get(key); isKnown && time.Since(last) < minAge {
		return false
	}
	p.checkTimes.Add(key, time.Now())
	return true
}

// FindCopy looks lesson up in an engine. It returns Unknown if the copy was stored or looked up in the last half of the check interval.
func (p *Pool) FindCopy(ctx context.Context, obj *v1alpha1.MemoryEngine, scope Scope, lesson Lesson) (presence Presence) {
	if interval := GetCheckInterval(obj); interval > 0 && !p.recordCheck(obj, scope, lesson, interval/2) {
		return Unknown
	}
	err := p.checkResponsive(obj, scope)
	if err == nil {
		err = p.callEngine(ctx, obj, func(ctx context.Context, engine Engine) (err error) {
			presence, err = engine.FindCopy(ctx, scope, p.Clean(lesson))
			return err
		})
	}
	if err != nil {
		return Unknown // the engine's probe reports the error
	}
	return presence
}
