package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"sync/atomic"

	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/test/bench/harness"
	"wardcouncil.io/ward/test/scripted"
)

const (
	shimID            = "bench"
	manifestsTemplate = `---
{apiVersion: wardcouncil.io/v1alpha1, kind: Model, metadata: {name: main}, spec: {provider: openai, baseURL: %q, model: scripted}}
---
{apiVersion: wardcouncil.io/v1alpha1, kind: Council, metadata: {name: default}, spec: {defaultModel: main, review: {trigger: step}}}
`
	advisorTemplate = "---\n{apiVersion: wardcouncil.io/v1alpha1, kind: Advisor, metadata: {name: %s}, spec: {preset: %[1]s}}\n"
)

var presets = []string{"security-auditor", "code-review-gatekeeper", "python-service-architect"}

// benchEnv is a Ward instance with a scripted model and a simulated shim.
type benchEnv struct {
	*harness.Harness
	client    *hostapi.Client
	model     *httptest.Server
	script    atomic.Pointer[scripted.Script]
	manifests string
	// steps times a step's end to the model, and advice a model's reply to the shim.
	steps, advice harness.Stopwatch
	// delivered is the id of the newest message for an agent.
	delivered   atomic.Pointer[string]
	closeStream context.CancelFunc
}

func newBenchEnv(h *harness.Harness) *benchEnv {
	env := &benchEnv{Harness: h, client: hostapi.NewClient(h.Home()), closeStream: func() {}}
	env.model = httptest.NewServer(env.steps.WrapHandler(scripted.Handler(func(request scripted.Request) scripted.Reply { return (*env.script.Load())(request) })))
	env.setScript(replyWithNoFindings)
	env.manifests = fmt.Sprintf(manifestsTemplate, env.model.URL)
	for _, preset := range presets {
		env.manifests += fmt.Sprintf(advisorTemplate, preset)
	}
	h.StartWard()
	h.Apply(env.manifests)
	return env
}

func (env *benchEnv) close() {
	env.closeStream()
	env.model.Close()
}

func replyWithNoFindings(scripted.Request) scripted.Reply { return scripted.Say("Nothing to report.") }

func (env *benchEnv) setScript(script scripted.Script) { env.script.Store(&script) }

// openStream reads the shim's command stream until closeStream is called.
func (env *benchEnv) openStream() {
	ctx, cancel := context.WithCancel(context.Background())
	env.closeStream = cancel
	go func() {
		err := env.client.Stream(ctx, hostapi.RouteCommands+"?shim="+shimID, func(command hostapi.Command) error {
			if command.Deliver != nil {
				env.advice.Stop([]byte(command.Deliver.Text))
				env.delivered.Store(&command.Deliver.ID)
			}
			return nil
		})
		if ctx.Err() == nil {
			env.RecordError(fmt.Errorf("the shim's stream ended: %w", err))
		}
	}()
}

func (env *benchEnv) callHost(route string, in, out any) {
	if env.Err() == nil {
		env.RecordError(env.client.Call(context.Background(), route, in, out))
	}
}
