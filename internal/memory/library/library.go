// Package library is the manager's side of memory: shared engines, and the creation of proposed Lessons.
package library

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/memory/mcp"
	"wardcouncil.io/ward/internal/memory/qdrant"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/redact"
)

// Stored lessons do not expire, so with the gate set to auto only these limits bound the Lessons that advisors create.
const (
	maxPerWorkspace = 1000
	maxPerNamespace = 10_000
)

// Library connects to Qdrant and HTTP engines, and creates proposed Lessons.
type Library struct {
	Engines memory.Pool

	client client.Client
	// apiReader bypasses the cache, which may lack a recent proposal.
	apiReader    client.Reader
	keys         model.Keys
	proposeMutex sync.Mutex
}

// New returns a Library. cached reads from the informer cache, and apiReader from the API server.
func New(cached client.Client, apiReader client.Reader, keys model.Keys) *Library {
	masker := redact.New()
	l := &Library{client: cached, apiReader: apiReader, keys: keys.WithObserver(masker.AddSecret)}
	l.Engines.Open, l.Engines.Key, l.Engines.Mask = l.openEngine, l.resolveEngineKey, masker.MaskText
	return l
}

func (l *Library) openEngine(ctx context.Context, obj *v1alpha1.MemoryEngine) (memory.Engine, error) {
	key, err := l.resolveEngineKey(ctx, obj)
	if err != nil {
		return nil, err
	}
	if obj.Spec.MCP != nil {
		return mcp.NewHTTP(obj, key), nil
	}
	spec := obj.Spec.Qdrant
	var embed qdrant.Embed
	if spec.EmbeddingModel != "" {
		if embed, err = l.newEmbedder(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: spec.EmbeddingModel}); err != nil {
			return nil, err
		}
	}
	return qdrant.New(*spec, key, embed)
}

func (l *Library) resolveEngineKey(ctx context.Context, obj *v1alpha1.MemoryEngine) (string, error) {
	source := obj.Spec.KeySource()
	if source == nil {
		return "", nil
	}
	key, err := l.keys.Resolve(ctx, obj.Namespace, *source)
	if err != nil {
		return "", memory.NewNeedsSetupError(message.FromError(err))
	}
	return key, nil
}

// newEmbedder validates the Model now, and reads it again for each text, so changes apply immediately.
func (l *Library) newEmbedder(ctx context.Context, name client.ObjectKey) (qdrant.Embed, error) {
	getSpec := func(ctx context.Context) (v1alpha1.ModelSpec, error) {
		var obj v1alpha1.Model
		if err := l.client.Get(ctx, name, &obj); err != nil {
			return obj.Spec, memory.NewNeedsSetupError(message.FromError(fmt.Errorf("embeddingModel: %w", err)))
		} else if obj.Spec.Provider != v1alpha1.ProviderOpenAI {
			return obj.Spec, memory.NewNeedsSetupError(message.EngineEmbeddingProvider.New())
		} else if err := l.keys.CheckCredentials(ctx, name.Namespace, obj.Spec); err != nil {
			return obj.Spec, memory.NewNeedsSetupError(message.FromError(err))
		}
		return obj.Spec, nil
	}
	_, err := getSpec(ctx)
	return func(ctx context.Context, text string) (vector []float32, err error) {
		spec, err := getSpec(ctx)
		if err != nil {
			return nil, err
		}
		err = l.keys.CallWithCredentials(ctx, name.Namespace, spec, func(credentials model.Credentials) (err error) {
			vector, err = model.Embed(ctx, spec, credentials, text)
			return err
		})
		return vector, err
	}, err
}

// Recall searches a shared engine. It returns false if the engine is local to the host or is not found.
func (l *Library) Recall(ctx context.Context, engine client.ObjectKey, scope memory.Scope, query string, limit int, timeout time.Duration) ([]memory.Lesson, bool, error) {
	var obj v1alpha1.MemoryEngine
	if err := l.client.Get(ctx, engine, &obj); err != nil || obj.Spec.Local() {
		return nil, false, nil //nolint:nilerr // the host knows the default engine, and says if there is none of that name
	}
	if obj.Spec.Suspend {
		return nil, true, nil
	}
	lessons, err := l.Engines.Recall(ctx, &obj, scope, query, limit, timeout)
	return lessons, true, err
}

// Propose creates a Lesson, unless its scope has a duplicate or maxPending pending Lessons. The message describes the
// outcome.
func (l *Library) Propose(ctx context.Context, namespace string, spec v1alpha1.LessonSpec, maxPending int) (message.Message, error) {
	sanitized := l.Engines.Clean(memory.Lesson{Text: spec.Text, Tags: spec.Tags})
	spec.Text, spec.Tags = sanitized.Text, sanitized.Tags
	l.proposeMutex.Lock()
	defer l.proposeMutex.Unlock()
	var lessons v1alpha1.LessonList
	if err := l.apiReader.List(ctx, &lessons, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	pendingCount, workspaceCount := 0, 0
	for _, other := range lessons.Items {
		scope := other.Spec.Scope
		sameWorkspace := scope.Workspace == spec.Scope.Workspace
		if (sameWorkspace || scope.Workspace == "" && scope.Remote == spec.Scope.Remote) && memory.IsDuplicate(spec.Text, other.Spec.Text) {
			return message.LessonDuplicate.New(other.Name, other.Spec.Decision), nil
		}
		if !sameWorkspace {
			continue
		}
		if workspaceCount++; !meta.IsStatusConditionTrue(other.Status.Conditions, v1alpha1.ConditionReady) {
			pendingCount++
		}
	}
	if pendingCount >= maxPending {
		return message.LessonPendingLimit.New(pendingCount), nil
	}
	if workspaceCount >= maxPerWorkspace || len(lessons.Items) >= maxPerNamespace {
		return message.LessonTotalLimit.New(len(lessons.Items), workspaceCount), nil
	}
	obj := &v1alpha1.Lesson{Spec: spec}
	obj.Namespace, obj.Name = namespace, "lesson-"+memory.ComputeID(spec.Scope.Workspace + " " + spec.Text)[:10]
	return message.LessonProposed.New(obj.Name, spec.Decision), client.IgnoreAlreadyExists(l.client.Create(ctx, obj))
}
