package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/review/budget"
)

// entryTTL is how long the pool keeps an unused Model. It exceeds the longest cooldown.
const entryTTL = 2 * maxRetryAfter

// ModelStateStore holds the state of each Model that all replicas must agree on.
type ModelStateStore = budget.StateStore

// Pool holds the per-Model state that all sessions share: client, rate limit, cooldown and daily spend.
type Pool struct {
	// Tracer, if set, gets a span for each review and model call.
	Tracer trace.Tracer
	// SharedMemory, if set, enables shared memory engines and lesson proposals.
	SharedMemory SharedMemory
	// StateStore defaults to an in-memory store. Replace it before the pool's first use.
	StateStore ModelStateStore
	// Replicas, if set, counts the pools that share each Model's rate limit.
	Replicas func() int64
	// MultiTenant keeps a provider's error message, which may quote one user's transcript, out of the shared cooldown.
	MultiTenant bool

	keys model.Keys
	// sessionModelStore holds the daily spend on sessions' own models, which have no Model resource.
	sessionModelStore ModelStateStore
	now               func() time.Time

	mu           sync.Mutex
	models       map[poolKey]*modelEntry
	dailyBudgets map[poolKey]*budget.Daily
}

type poolKey struct {
	model types.NamespacedName
	// team and account are empty for state that all teams, or all hosts, share.
	team, account string
	// version distinguishes the specs of one Model, since a review may finish under the previous one.
	version string
}

// NewPool returns a pool that resolves credentials with keys.
func NewPool(keys model.Keys) *Pool {
	return &Pool{
		StateStore: budget.NewMemoryStore(), keys: keys, sessionModelStore: budget.NewMemoryStore(), now: time.Now,
		models: map[poolKey]*modelEntry{}, dailyBudgets: map[poolKey]*budget.Daily{},
	}
}

// modelEntry is the shared state of one version of a Model.
type modelEntry struct {
	connection *model.Connection
	throttle   *budget.Throttle
	// lastUsed is guarded by Pool.mu.
	lastUsed time.Time
}

func (p *Pool) newEntry(endpoint Endpoint) *modelEntry {
	options := budget.ThrottleOptions{
		Model: endpoint.Object, Generation: endpoint.Generation, RequestsPerMinute: int64(endpoint.Spec.RequestsPerMinute),
		CountReplicas: p.Replicas, Store: p.StateStore, Now: p.now,
	}
	if endpoint.isRelayed() {
		options.Store, options.CountReplicas = budget.NewMemoryStore(), nil // Each host has its own quota.
	}
	return &modelEntry{connection: model.NewConnection(p.keys, endpoint.Object.Namespace, endpoint.Spec), throttle: budget.NewThrottle(options)}
}

func (p *Pool) getEntry(endpoint Endpoint) *modelEntry {
	spec, _ := json.Marshal(endpoint.Spec) // a valid spec always encodes
	key := poolKey{model: endpoint.Object, account: endpoint.Account, version: fmt.Sprintf("%d %s", endpoint.Generation, spec)}
	if endpoint.isRelayed() {
		key.team = endpoint.Team // host names are unique only within a team
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	entry, now := p.models[key], p.now()
	if entry == nil {
		maps.DeleteFunc(p.models, func(_ poolKey, other *modelEntry) bool { return now.Sub(other.lastUsed) > entryTTL })
		entry = p.newEntry(endpoint)
		p.models[key] = entry
	}
	entry.lastUsed = now
	return entry
}

// getDailyBudget returns today's budget of endpoint for its team. With perAccount, each host of a cluster has its own.
func (p *Pool) getDailyBudget(endpoint Endpoint, perAccount bool) *budget.Daily {
	p.mu.Lock()
	defer p.mu.Unlock()
	key, now := poolKey{model: endpoint.Object, team: endpoint.Team}, p.now()
	if perAccount && p.MultiTenant {
		key.account = endpoint.Account
	}
	if daily := p.dailyBudgets[key]; daily == nil || !daily.IsCurrent(now) {
		store := p.StateStore
		if key.account != "" {
			store = budget.NewMemoryStore()
		} else if key.model.Name == "" {
			store = p.sessionModelStore
		}
		p.dailyBudgets[key] = budget.NewDaily(store, key.model, key.team, now)
	}
	return p.dailyBudgets[key]
}
