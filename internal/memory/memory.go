// Package memory contains what all memory engines share: lessons, ranking, and the pool of open engines. Each engine is
// a separate package, so the host does not import database clients.
package memory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/message"
)

// MaxChars bounds a lesson's text, and MaxTags its tags.
const (
	MaxChars = 2000
	MaxTags  = 8
)

// Lesson is a piece of text in an engine.
type Lesson struct {
	Engine  string    `json:"engine,omitempty"`
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Tags    []string  `json:"tags,omitempty"`
	Advisor string    `json:"advisor,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

// Scope is where lessons apply. Only a host knows Dir.
type Scope struct {
	// WorktreeDir is set for a linked worktree, whose lessons go to the main worktree in Dir. Those in its own files are recalled too.
	WorktreeDir            string
	Dir, Workspace, Remote string
}

// Key identifies the scope in a shared engine. All clones of a repository have the same key.
func (s Scope) Key() string { return ComputeID(cmp.Or(s.Remote, s.Workspace)) }

// ComputeID returns a hash of text that ignores case and whitespace.
func ComputeID(text string) string {
	sum := sha256.Sum256([]byte(normalizeText(text)))
	return hex.EncodeToString(sum[:8])
}

func normalizeText(text string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(text))), " ")
}

// Engine stores lessons. Store and Forget are idempotent.
type Engine interface {
	// Recall returns the best matches first.
	Recall(ctx context.Context, scope Scope, query string, limit int) ([]Lesson, error)
	Store(ctx context.Context, scope Scope, lesson Lesson) error
	Forget(ctx context.Context, scope Scope, lesson Lesson) error
	// FindCopy looks up a lesson that has been stored.
	FindCopy(ctx context.Context, scope Scope, lesson Lesson) (Presence, error)
	// Probe returns nil if the engine can be used.
	Probe(ctx context.Context, scope Scope) error
	Close()
}

// Permanent errors of Store and Forget, which must not be retried.
var (
	ErrReadOnly     = errors.New("the engine is read-only")
	ErrCannotForget = errors.New("the engine has no forget tool: remove the lesson from the server manually")
	ErrReworded     = errors.New("the lesson's entry was edited and is not removed: delete it from the file manually")
)

// SetupError is an engine error that requires a user's action.
type SetupError struct {
	State  v1alpha1.EngineState
	Reason message.Message
}

func (e *SetupError) Error() string { return e.Reason.String() }

// Unwrap exposes the codes to message.FromError.
func (e *SetupError) Unwrap() error { return e.Reason.AsError() }

// NewNeedsSetupError returns a SetupError with the state EngineNeedsSetup.
func NewNeedsSetupError(reason message.Message) error {
	return &SetupError{State: v1alpha1.EngineNeedsSetup, Reason: reason}
}

// NewNotInstalledError returns a SetupError with the state EngineNotInstalled.
func NewNotInstalledError(reason message.Message) error {
	return &SetupError{State: v1alpha1.EngineNotInstalled, Reason: message.EngineNotInstalled.New(reason)}
}

// FindEngine returns the engine of that name. The default one exists even without an object.
func FindEngine(engines []v1alpha1.MemoryEngine, name string) (*v1alpha1.MemoryEngine, bool) {
	for i := range engines {
		if engines[i].Name == name {
			return &engines[i], true
		}
	}
	builtin := &v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{Markdown: &v1alpha1.MarkdownEngine{File: "lessons.md"}}}
	builtin.Name = v1alpha1.DefaultEngine
	return builtin, name == builtin.Name
}
