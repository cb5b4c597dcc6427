//go:build e2e

package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorv1 "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"wardcouncil.io/ward/test/kube"
)

// traceCollector receives OTLP over HTTP on a loopback port.
type traceCollector struct {
	// env makes a manager export to it.
	env []string

	mu       sync.Mutex
	spans    []*tracev1.Span
	received []byte
}

func startTraceCollector(t *testing.T) *traceCollector {
	collector := &traceCollector{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collectorv1.ExportTraceServiceRequest
		body, err := io.ReadAll(r.Body)
		if err != nil || !assert.NoError(t, proto.Unmarshal(body, &request)) { // a killed manager may send a part
			return
		}
		collector.mu.Lock()
		defer collector.mu.Unlock()
		collector.received = append(collector.received, body...)
		for _, resource := range request.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				collector.spans = append(collector.spans, scope.Spans...)
			}
		}
	}))
	t.Cleanup(server.Close)
	collector.env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + server.URL, "OTEL_BSP_SCHEDULE_DELAY=200"}
	return collector
}

// listSpans returns the spans of session, and all bytes that were received.
func (c *traceCollector) listSpans(session string) (spans []*tracev1.Span, received string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(span *tracev1.Span) bool { return getAttributes(span)["gen_ai.conversation.id"] != session }), string(c.received)
}

func getAttributes(span *tracev1.Span) map[string]any {
	attributes := map[string]any{}
	for _, attribute := range span.Attributes {
		if attributes[attribute.Key] = attribute.Value.GetStringValue(); attributes[attribute.Key] == "" {
			attributes[attribute.Key] = attribute.Value.GetIntValue()
		}
	}
	return attributes
}

// prometheusServer is the loopback address of a real Prometheus.
type prometheusServer string

// startPrometheus scrapes managers every second, and evaluates the rules in ruleFile.
func (env *testEnv) startPrometheus(t *testing.T, ruleFile string, managers []*kube.Manager) prometheusServer {
	dir, listener := t.TempDir(), must(net.Listen("tcp", "127.0.0.1:0"))(t)
	require.NoError(t, listener.Close())
	var targets []string
	for _, manager := range managers {
		targets = append(targets, manager.Metrics)
	}
	config := fmt.Sprintf("global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: [%q]\nscrape_configs: [{job_name: ward, static_configs: [{targets: %s}]}]\n",
		ruleFile, must(json.Marshal(targets))(t))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yaml"), []byte(config), 0o600))
	cmd := exec.CommandContext(t.Context(), filepath.Join(env.Tools, "bin", "prometheus"), "--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--web.listen-address="+listener.Addr().String())
	cmd.Dir, cmd.Env = dir, []string{}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context kills it
	return prometheusServer(listener.Addr().String())
}

// query returns the values of an instant query.
func (p prometheusServer) query(t require.TestingT, expression string) (values []string) {
	body, err := kube.Fetch(string(p), "/api/v1/query?query="+url.QueryEscape(expression))
	require.NoError(t, err, expression)
	var response struct {
		Data struct{ Result []struct{ Value [2]any } }
	}
	require.NoError(t, json.Unmarshal([]byte(body), &response))
	for _, sample := range response.Data.Result {
		values = append(values, sample.Value[1].(string))
	}
	return values
}
