package main

import (
	"bytes"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"wardcouncil.io/ward/test/bench/harness"
)

const (
	// modelLatency is the model's response time.
	modelLatency = 500 * time.Millisecond
	// replyFormat is a chat completions stream, with a verb for the input tokens.
	replyFormat = `data: {"id":"1","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant","content":"Nothing to report."}}]}

data: {"id":"1","object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":4}}

data: [DONE]

`
)

var bodyPool = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// timedModel times the first request about each step. It does not parse requests, since it shares the cores with Ward.
type timedModel struct {
	steps               harness.Stopwatch
	calls, requestBytes atomic.Int64
}

func (m *timedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := bodyPool.Get().(*bytes.Buffer)
	body.Reset()
	size, err := body.ReadFrom(r.Body)
	m.steps.Stop(body.Bytes())
	if bodyPool.Put(body); err != nil {
		return
	}
	m.calls.Add(1)
	m.requestBytes.Add(size)
	time.Sleep(modelLatency)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, replyFormat, size/4) // the manager reports a lost reply
}

// startStepTimer starts a step's timer, and returns the comment that the step must contain.
func (m *timedModel) startStepTimer() string { return "// " + m.steps.Start(m.steps.NewMarker()) }

// drainResults returns the latencies, the request count and the requests' total size since the last call.
func (m *timedModel) drainResults() (latencies harness.Timings, calls, requestBytes int64) {
	return m.steps.DrainTimings(), m.calls.Swap(0), m.requestBytes.Swap(0)
}
