package memory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/textutil"
)

const (
	// CallTimeout bounds any use of an engine, the start of its server included.
	CallTimeout   = 30 * time.Second
	maxErrorChars = 500
)

var errSuspended = &SetupError{State: v1alpha1.EngineSuspended, Reason: message.EngineSuspended.New()}

// Pool caches open engines, and masks secrets in their input and output.
type Pool struct {
	// Open creates an engine without connecting to it.
	Open func(context.Context, *v1alpha1.MemoryEngine) (Engine, error)
	// Key, if set, returns the key that Open would use now. A changed key reopens the engine, and an error closes it.
	Key  func(context.Context, *v1alpha1.MemoryEngine) (string, error)
	Mask func(string) string
	// MultiTenant hides a search's error, which may quote one user's query, from later searches.
	MultiTenant bool

	mu             sync.Mutex
	closed         bool
	engines        map[types.NamespacedName]*poolEntry
	healthByEngine map[engineKey]engineHealth
	checkTimes     *lru.Cache[copyKey, time.Time]
	closing        sync.WaitGroup
}

type poolEntry struct {
	Engine
	uid        types.UID
	generation int64
	key        string
}

func getObjectKey(obj *v1alpha1.MemoryEngine) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.Namespace, Name: obj.Name}
}

func (p *Pool) getOrOpenEngine(ctx context.Context, obj *v1alpha1.MemoryEngine) (*poolEntry, error) {
	if obj.Spec.Suspend {
		p.Drop(getObjectKey(obj))
		return nil, errSuspended
	}
	var key string
	if p.Key != nil {
		var err error
		if key, err = p.Key(ctx, obj); err != nil {
			p.disconnect(getObjectKey(obj))
			return nil, err
		}
	}
	p.mu.Lock()
	entry := p.engines[getObjectKey(obj)]
	p.mu.Unlock()
	// A caller with an older copy of the object must not close what a newer one opened.
	if entry != nil && entry.uid == obj.UID && (entry.generation > obj.Generation || entry.generation == obj.Generation && entry.key == key) {
		return entry, nil
	}
	engine, err := p.Open(ctx, obj)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		engine.Close()
		return nil, errors.New("shutting down")
	}
	if concurrentEntry := p.engines[getObjectKey(obj)]; concurrentEntry != nil && concurrentEntry != entry {
		engine.Close()
		return concurrentEntry, nil
	}
	p.closeEngineLocked(getObjectKey(obj))
	if p.engines == nil {
		p.engines = map[types.NamespacedName]*poolEntry{}
	}
	entry = &poolEntry{Engine: engine, uid: obj.UID, generation: obj.Generation, key: key}
	p.engines[getObjectKey(obj)] = entry
	return entry, nil
}

// Drop closes an engine that is no longer in use, and deletes its health state.
func (p *Pool) Drop(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeEngineLocked(name)
	maps.DeleteFunc(p.healthByEngine, func(key engineKey, _ engineHealth) bool { return key.name == name })
}

func (p *Pool) disconnect(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeEngineLocked(name)
}

func (p *Pool) closeEngineLocked(name types.NamespacedName) {
	if entry := p.engines[name]; entry != nil {
		delete(p.engines, name)
		p.closing.Go(entry.Close)
	}
}

// Close closes all engines permanently, and waits for their servers to exit.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	for name := range p.engines {
		p.closeEngineLocked(name)
	}
	p.mu.Unlock()
	p.closing.Wait()
}

// Change stores or forgets a lesson, with Engine.Store or Engine.Forget.
func (p *Pool) Change(ctx context.Context, obj *v1alpha1.MemoryEngine, scope Scope, lesson Lesson, change func(Engine, context.Context, Scope, Lesson) error) error {
	if obj.Spec.ReadOnly {
		return ErrReadOnly
	}
	if err := p.checkResponsive(obj, scope); err != nil {
		return err
	}
	if GetCheckInterval(obj) > 0 {
		defer p.recordCheck(obj, scope, lesson, 0) // a server may take a while to index it
	}
	return p.callEngine(ctx, obj, func(ctx context.Context, engine Engine) error { return change(engine, ctx, scope, p.Clean(lesson)) })
}

// checkResponsive fails fast: otherwise each lesson would wait for CallTimeout, and delay its copies in other engines.
func (p *Pool) checkResponsive(obj *v1alpha1.MemoryEngine, scope Scope) (err error) {
	p.updateHealth(obj, scope, func(health *engineHealth) {
		if health.timedOut {
			err = errTimeout
		}
	})
	return err
}

// Probe checks an engine's health. After a failure, the next call reconnects to the server.
func (p *Pool) Probe(ctx context.Context, obj *v1alpha1.MemoryEngine, scope Scope) v1alpha1.EngineHealth {
	health := v1alpha1.EngineHealth{Name: obj.Name, Generation: obj.Generation, State: v1alpha1.EngineAvailable}
	err := p.recordProbe(obj, scope, func() error {
		return p.callEngine(ctx, obj, func(ctx context.Context, engine Engine) error { return engine.Probe(ctx, scope) })
	})
	if err == nil {
		return health
	}
	health.State = v1alpha1.EngineUnavailable
	health.Message, health.MessageCodes = message.Encode[v1alpha1.MessagePart](message.FromError(err))
	if setup, ok := errors.AsType[*SetupError](err); ok {
		health.State = setup.State
	}
	if obj.Spec.Markdown == nil {
		p.disconnect(getObjectKey(obj))
	}
	return health
}

func (p *Pool) callEngine(ctx context.Context, obj *v1alpha1.MemoryEngine, operation func(context.Context, Engine) error) error {
	callCtx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	engine, err := p.getOrOpenEngine(callCtx, obj)
	if err == nil {
		err = operation(callCtx, engine.Engine)
	}
	switch {
	case err != nil && errors.Is(callCtx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("%w: %w", errTimeout, err)
	case errors.Is(err, context.Canceled) && ctx.Err() == nil:
		err = errors.New("the connection was closed, since the engine changed or another call to it failed")
	}
	return p.maskError(err)
}

// Clean masks a lesson, removes characters that are invisible to its approver, truncates it, and sets its ID.
func (p *Pool) Clean(lesson Lesson) Lesson {
	const maxTagChars, maxAdvisorChars = 64, 253
	tags := lesson.Tags
	lesson.Text, lesson.Advisor, lesson.Tags = p.sanitizeText(lesson.Text, MaxChars), p.sanitizeText(lesson.Advisor, maxAdvisorChars), nil
	for _, tag := range tags {
		if tag = p.sanitizeText(tag, maxTagChars); tag != "" && len(lesson.Tags) < MaxTags {
			lesson.Tags = append(lesson.Tags, tag)
		}
	}
	lesson.ID = ComputeID(lesson.Text)
	return lesson
}

func (p *Pool) sanitizeText(text string, maxChars int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
			return -1
		}
		return r
	}, text)
	return strings.TrimSpace(textutil.TruncateRunes(p.Mask(text), maxChars))
}

// maskedError has a masked message, and wraps the original error for errors.Is.
type maskedError struct {
	text  string
	cause error
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

func (p *Pool) maskError(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{text: p.sanitizeText(err.Error(), maxErrorChars), cause: err}
}
